#include "operators/core/tap_table.hpp"

#include <algorithm>
#include <span>

#include "operators/core/table_limit.hpp"

namespace armnn_py {

TapTable::TapTable(Size input_size, std::vector<Size> tap_starts, std::vector<Size> tap_indices,
                   std::vector<float> tap_weights)
    : input_size(input_size),
      starts(std::move(tap_starts)),
      indices(std::move(tap_indices)),
      weights(std::move(tap_weights)) {}

TapTable::TapTable(const IndexTable& table) : input_size(table.input_size), starts{0} {
  starts.reserve(table_size(table.size) + 1), indices.reserve(table.size);
  for (Size position = 0; position < table.size; ++position) {
    if (const Size index = table.at(position); index != IndexTable::outside) indices.push_back(index);
    starts.push_back(std::ssize(indices));
  }
  weights.assign(indices.size(), 1);
}

Size TapTable::trim_input() {
  const auto [lowest, highest] = indices.empty() ? std::ranges::minmax({Size(0)}) : std::ranges::minmax(indices);
  for (Size& index : indices) index -= lowest;
  input_size = highest - lowest + 1;
  return lowest;
}

Size TapTable::fewest_taps() const {
  Size fewest = count(0);
  for (Size position = 1; position < size(); ++position) fewest = std::min(fewest, count(position));
  return fewest;
}

Size TapTable::most_taps() const {
  Size most = count(0);
  for (Size position = 1; position < size(); ++position) most = std::max(most, count(position));
  return most;
}

std::optional<LaneTable> LaneTable::make(const TapTable& table, Size block, int width, bool may_gather, int sharing) {
  if (block >= width || product({table.input_size, block}) > INT32_MAX) return {};
  LaneTable lanes(table, block, width);
  if (lanes.fit_windows(width, sharing) || (may_gather && (sharing == 1 || lanes.fit_pairs(width)))) return lanes;
  return {};
}

LaneTable::LaneTable(const TapTable& table, Size block, int width)
    : input_length_(table.input_size * block), output_length_(product({table.size(), block})) {
  const Size vectors = ceil_div(output_length_, width);
  starts_.reserve(vectors + 1);
  for (Size first = 0; first < output_length_; first += width) {
    Size most = 1;
    const Size end = ceil_div(std::min(first + width, output_length_), block);
    for (Size position = first / block; position < end; ++position) most = std::max(most, table.count(position));
    starts_.push_back(starts_.back() + most);
  }
  lanes_.resize(starts_.back() * width), weights_.resize(lanes_.size());

  for (Size vector = 0, position = 0, element = 0; vector < vectors; ++vector) {
    const Size first = starts_[vector] * width, end = starts_[vector + 1] * width;
    Size busiest = first, most = 0;
    for (Size lane = first; lane < first + width && position < table.size(); ++lane) {
      for (Size nth = 0, tap = table.starts[position]; nth < table.count(position); ++nth, ++tap) {
        lanes_[lane + nth * width] = std::int32_t(table.indices[tap] * block + element);
        weights_[lane + nth * width] = table.weights[tap];
      }
      if (table.count(position) > most) busiest = lane, most = table.count(position);
      if (++element == block) element = 0, ++position;
    }
    // An idle lane reads what a busy one does, and so widens no window.
    for (Size tap = first; tap < end; tap += width, busiest += width) {
      const std::int32_t busy = lanes_[busiest];
      for (Size lane = tap; lane < tap + width; ++lane) lanes_[lane] = weights_[lane] == 0 ? busy : lanes_[lane];
    }
  }
}

// Turns indices into lanes of windows, if two windows are enough for every tap.
bool LaneTable::fit_windows(int width, int sharing) {
  if (input_length_ < width) {
    reach_ = Reach::short_row;
    return true;
  }
  const std::int32_t last_window = std::int32_t(input_length_ - width);
  auto lanes = lanes_;
  std::vector<std::int32_t> windows;
  windows.reserve(2 * starts_.back());
  bool needs_two = false;
  for (auto tap = lanes.begin(); tap != lanes.end(); tap += sharing * width) {
    const auto [lowest, highest] = std::ranges::minmax(std::span(tap, sharing * width));
    needs_two |= highest - lowest >= width;
  }
  for (auto tap = lanes.begin(); tap != lanes.end(); tap += sharing * width) {
    const std::span sources(tap, sharing * width);
    const auto [lowest, highest] = std::ranges::minmax(sources);
    // Two windows mostly have room to start on whole vectors, and then no load straddles cache lines.
    std::int32_t low = std::min(lowest / width * width, last_window),
                 high = std::min(highest / width * width, last_window);
    const auto is_missed = [&](std::int32_t source) { return source >= low + width && source < high; };
    if (!needs_two || std::ranges::any_of(sources, is_missed)) {
      low = std::min(lowest, last_window), high = std::max(highest - width + 1, 0);
    }
    if (std::ranges::any_of(sources, is_missed)) return false;
    for (std::int32_t& source : sources) source = source < low + width ? source - low : source - high + width;
    windows.insert(windows.end(), {low, high});
  }
  reach_ = needs_two ? Reach::two_windows : Reach::one_window;
  lanes_ = std::move(lanes);
  windows_ = std::move(windows);
  return true;
}

// Gives each lane a window of two elements, if that holds both of its taps.
bool LaneTable::fit_pairs(int width) {
  for (auto tap = lanes_.begin(); tap != lanes_.end(); tap += 2 * width) {
    for (int lane = 0; lane < width; ++lane) {
      const std::int32_t start = std::min(tap[lane], std::int32_t(input_length_ - 2));
      if (tap[width + lane] > start + 1) return false;
      windows_.push_back(start);
      for (int side : {0, width}) tap[side + lane] += 2 * lane - start;
    }
  }
  return true;
}

}  // namespace armnn_py
