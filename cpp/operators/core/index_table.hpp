// Says for each position along an axis which position of the input it reads. Padding and nearest resizing are such
// tables.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/operator.hpp"

namespace armnn_py {

struct IndexTable {
  // The index of a position that holds the padding value.
  static constexpr Size outside = -1;

  // Positions that read adjacent indices, or that are all outside.
  struct Run {
    Size position, index, length;
  };

  Size input_size;
  Table<Size> indices;
  ARMNN_FIELDS(IndexTable, input_size, indices);
  std::vector<Run> runs;

  IndexTable() = default;
  IndexTable(Size input_size, Sizes sources) : input_size(input_size), indices(std::move(sources)) { complete(); }

  void complete() {
    require(!indices.empty(), "an index table is empty");
    for (Size position = 0; position < size(); ++position) {
      const Size index = indices[position];
      require(index >= outside && index < input_size, "an index table leaves its axis");
      const Size previous = position > 0 ? indices[position - 1] : 0;
      if (position > 0 && index == (previous == outside ? outside : previous + 1)) {
        ++runs.back().length;
      } else {
        runs.push_back({position, index, 1});
      }
    }
  }

  Size size() const { return std::ssize(indices); }
  Size at(Size position) const { return position < size() ? indices[position] : outside; }
  std::vector<Run>::const_iterator run_at(Size position) const {
    return std::ranges::upper_bound(runs, position, {}, &Run::position) - 1;
  }
  // Calls body(offset, index, length) for the runs of `count` positions from `first` on. Past the end is outside.
  template <class Body>
  void for_each_run(Size first, Size count, const Body& body) const {
    const Size end = std::min(first + count, size());
    Size position = first;
    for (auto run = run_at(first); position < end; ++run) {
      const Size length = std::min(run->position + run->length, end) - position;
      body(position - first, run->index == outside ? outside : run->index + position - run->position, length);
      position += length;
    }
    if (position < first + count) body(position - first, outside, first + count - position);
  }
  bool is_identity() const { return runs.size() == 1 && indices[0] == 0; }
};

}  // namespace armnn_py
