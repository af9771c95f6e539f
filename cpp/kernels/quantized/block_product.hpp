// The product of floats with a NarrowMatrix of codes, in integers. docs/language-models.md defines the arithmetic.
//
// Each block of each row is first rounded to bytes, and becomes a record. Rows go in tiles, whose records interleave:
//
//   tile 0:  block 0: row 0, row 1, ...    block 1: row 0, row 1, ...
//   record:  the step (float), what the zero points take from its sums (int32), then a byte for each element
#pragma once

#include "kernels/narrow_matrix.hpp"

namespace armnn_py {

struct BlockProductKernels {
  static constexpr Size header_bytes = 8;
  // Rows that start at a multiple of this may be quantised or multiplied apart from the others.
  static constexpr Size row_multiple = 8;
  // The sums of a longer block could leave int32.
  static constexpr Size longest_block = 1 << 16;

  // The codes for which NEON's dot product has tiles of its own. The build for i8mm has no others. Their sums start
  // from `rounder`, whose low bits hold those of such a block. That spares converting.
  static ARMNN_INLINE constexpr bool has_nibble_tiles(Size bits, Size block_size) {
    return bits == 4 && block_size <= 2048;
  }

  void (*quantize)(const float* a, Size rows, const NarrowMatrix&, std::int8_t* records);
  // `column` is as in NarrowKernels. The zero points are whole numbers that a code can be.
  void (*multiply)(const Gemm&, const std::int8_t* records, const NarrowMatrix&, Size column);
};

}  // namespace armnn_py
