// Nested loops over several strided tensors at once.
#pragma once

#include <array>
#include <vector>

#include "runtime/checks.hpp"

namespace armnn_py {

template <int Tensors>
struct LoopNest {
  using Offsets = std::array<Size, Tensors>;
  struct Loop {
    Size count = 1;
    Offsets strides = {};
  };

  std::vector<Loop> loops;  // outermost first

  // Leaves out axes of size 1, and joins neighbours that are contiguous in every tensor. No strides stand for zeros.
  LoopNest(const std::vector<Size>& shape, const std::array<std::vector<Size>, Tensors>& strides) {
    for (const auto& list : strides)
      require(list.empty() || list.size() == shape.size(), "strides and shape differ in length");
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      require(shape[axis] > 0, "the tensor is empty");
      if (shape[axis] == 1) continue;
      Loop loop{shape[axis]};
      bool joins = !loops.empty();
      for (int t = 0; t < Tensors; ++t) {
        loop.strides[t] = strides[t].empty() ? 0 : strides[t][axis];
        joins = joins && loops.back().strides[t] == product({loop.strides[t], loop.count});
      }
      if (joins) loop.count = product({loop.count, take_innermost().count});
      loops.push_back(loop);
    }
  }

  Size count() const {
    Size total = 1;
    for (const Loop& loop : loops) total = product({total, loop.count});
    return total;
  }

  // One more than the largest offset into a tensor.
  Size extent(int tensor) const {
    Size end = 1;
    for (const Loop& loop : loops) end = sum({end, product({loop.count - 1, loop.strides[tensor]})});
    return end;
  }

  // Removes a loop, for the kernel to run. A loop of one round stands in if none is left.
  Loop take_innermost() {
    if (loops.empty()) return {};
    const Loop loop = loops.back();
    loops.pop_back();
    return loop;
  }

  Offsets offsets_at(Size index) const {
    Offsets offsets{};
    for (auto loop = loops.rbegin(); loop != loops.rend(); index /= loop->count, ++loop) {
      for (int t = 0; t < Tensors; ++t) offsets[t] += index % loop->count * loop->strides[t];
    }
    return offsets;
  }
};

// Cuts `outer` matrices into blocks, one per task.
struct Blocking {
  struct Block {
    Size outer, row, rows, column, columns;
  };

  Size outer, rows, columns, block_rows, block_columns;

  // Blocks of about `elements`, and no wider than `widest`.
  static Blocking of(Size outer, Size rows, Size columns, Size elements, Size widest) {
    const Size block_columns = std::min(columns, widest);
    return {outer, rows, columns, std::max<Size>(elements / block_columns, 1), block_columns};
  }

  Size tasks() const { return outer * ceil_div(rows, block_rows) * ceil_div(columns, block_columns); }

  Block at(Size task) const {
    const Size across = ceil_div(columns, block_columns), down = ceil_div(rows, block_rows);
    const Size row = task / across % down * block_rows, column = task % across * block_columns;
    return {task / across / down, row, std::min(block_rows, rows - row), column,
            std::min(block_columns, columns - column)};
  }
};

}  // namespace armnn_py
