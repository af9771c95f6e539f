// Says for each position along an axis which position of the input it reads. Unless it is a list, the table is a
// formula, and costs nothing to make or to copy.
#pragma once

#include <algorithm>

#include "runtime/operator.hpp"

namespace armnn_py {

// As in numpy.pad. With `constant`, the positions are outside.
ARMNN_ENUM(PaddingMode, constant, reflect, symmetric, edge, wrap);

// Position p reads element `start + p * step` of a sequence. That is the `kept` elements of the input from `first` on,
// padded without end by `mode`, and then set `spacing` apart. What lies between them is outside.
//
// A table that has a `list` reads those indices instead.
struct IndexTable {
  // The index of a position that holds the padding value.
  static constexpr Size outside = -1;

  // Positions that read adjacent indices, or that are all outside.
  struct Run {
    Size position, index, length;
  };

  Size input_size = 0, size = 0, start = 0, step = 1, spacing = 1, first = 0, kept = 0;
  PaddingMode mode = PaddingMode::constant;
  std::optional<Table<Size>> list;
  ARMNN_FIELDS(IndexTable, input_size, size, start, step, spacing, first, kept, mode, list);
  void complete();

  IndexTable() = default;
  IndexTable(Size input_size, Sizes indices);
  // Leaves the positions from `first` to before `end` as they are. The others are outside.
  IndexTable(Size size, Size first, Size end);
  explicit IndexTable(Size size) : IndexTable(size, 0, size) {}

  // Past the end is outside.
  Size at(Size position) const {
    const Size offset = position - main_.position;
    if (std::uint64_t(offset) < std::uint64_t(main_.length)) return main_.index + offset;
    if (has_blank_sides_ || position >= size) return outside;
    return list ? (*list)[position] : by_formula(position);
  }
  bool is_identity() const { return main_.length == size && main_.index == 0; }
  // No fewer than `for_each_run` finds.
  Size most_runs() const { return has_blank_sides_ ? 3 : size - main_.length + 2; }

  // Calls body(offset, index, length) for the runs of `count` positions from `from` on.
  template <class Body>
  void for_each_run(Size from, Size count, const Body& body) const {
    const auto side = [&](Size begin, Size end) {
      if (has_blank_sides_) return body(begin - from, outside, end - begin);
      Run run{begin, at(begin), 1};
      for (Size position = begin + 1; position < end; ++position, ++run.length) {
        const Size index = at(position);
        if (index == (run.index == outside ? outside : run.index + run.length)) continue;
        body(run.position - from, run.index, run.length);
        run = {position, index, 0};
      }
      body(run.position - from, run.index, run.length);
    };
    const Size end = from + count, low = std::clamp(main_.position, from, end);
    const Size high = std::clamp(main_.position + main_.length, low, end);
    if (from < low) side(from, low);
    if (low < high) body(low - from, main_.index + low - main_.position, high - low);
    if (high < end) side(high, end);
  }

 private:
  Size by_formula(Size position) const;

  // Where the kept elements are read in turn. It may be empty.
  Run main_{};
  bool has_blank_sides_ = false;
};

}  // namespace armnn_py
