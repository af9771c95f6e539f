#include "operators/core/index_table.hpp"

#include <array>
#include <cstdlib>

#include "operators/core/table_limit.hpp"

namespace armnn_py {
namespace {

// Which of `count` elements stands at a place beyond their ends.
Size repeated_at(Size place, Size count, PaddingMode mode) {
  if (mode == PaddingMode::edge || count == 1) return std::clamp<Size>(place, 0, count - 1);
  if (mode == PaddingMode::wrap) return (place % count + count) % count;
  const Size repeats_edge = mode == PaddingMode::symmetric, period = 2 * (count - 1 + repeats_edge);
  if (place < 0) place = -place - repeats_edge;
  if (place >= period) place %= period;
  return place < count ? place : period - repeats_edge - place;
}

}  // namespace

IndexTable::IndexTable(Size input_size, Sizes indices)
    : input_size(input_size), size(std::ssize(indices)), list(std::move(indices)) {
  complete();
}

IndexTable::IndexTable(Size size, Size first, Size end)
    : input_size(size), size(size), start(-first), first(first), kept(end - first) {
  complete();
}

void IndexTable::complete() {
  require(size > 0, "an index table is empty");
  require(std::ranges::all_of(std::array{input_size, size, start, step, spacing, first, kept}, is_modest) &&
              is_modest(wide_product(size - 1, std::abs(step))),
          "an index table reaches beyond 2^60");
  require(spacing > 0 && first >= 0 && kept >= 0 && first + kept <= input_size, "an index table leaves its axis");
  if (list) {
    require(std::ssize(*list) == size, "an index table's list has another size");
    const auto [lowest, highest] = std::ranges::minmax(*list);
    require(lowest >= outside && highest < input_size, "an index table leaves its axis");
  } else if (step == 1 && spacing == 1) {
    const Size low = std::clamp<Size>(-start, 0, size), high = std::clamp(kept - start, low, size);
    main_ = {low, first + start + low, high - low};
    has_blank_sides_ = mode == PaddingMode::constant || kept == 0;
  }
}

Size IndexTable::by_formula(Size position) const {
  Size place = start + position * step;
  if (spacing > 1) {
    if (place % spacing != 0) return outside;
    place /= spacing;
  }
  if (place >= 0 && place < kept) return first + place;
  return mode == PaddingMode::constant || kept == 0 ? outside : first + repeated_at(place, kept, mode);
}

}  // namespace armnn_py
