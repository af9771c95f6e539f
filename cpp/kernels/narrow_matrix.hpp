// Products with weights that are held in fewer bits than float32's: 16-bit floats, or integer codes in blocks.
//
// A weight is widened to float32 as it is read, so these give the bits of gemm.hpp on the widened matrix.
#pragma once

#include "kernels/any_floats.hpp"
#include "kernels/gemm.hpp"

namespace armnn_py {

// Weight (k, column) is (code - zero point) * scale, with the scale and zero point of block k / block_size.
// A word holds 32 / bits codes of one column, the earliest in its low bits. Words, scales and zero points are each a
// matrix in panels:
//
//   words, panel 0:   k=0..7: column 0 ... column 15    k=8..15: column 0 ... column 15    ...       (for 4 bits)
//   scales, panel 0:  block 0: column 0 ... column 15   block 1: ...
//
// The last block is stored in full. Without codes, `bits` is 0, and each weight is a block whose scale is its value.
struct NarrowMatrix {
  int bits;
  Size depth, block_size, blocks;
  const std::int32_t* words;
  AnyFloats scales;
  AnyFloats zero_points;  // without data, all are 2^(bits - 1)
};

// In all these, `column` is a multiple of panel_width. It is the matrix's column that is the Gemm's first, whose
// `panels` are not read.
struct NarrowKernels {
  // Writes one panel in float32.
  void (*widen)(const NarrowMatrix&, Size column, float* panel);
  // For so few rows that a widened panel would hardly be used again.
  static constexpr Size most_rows = 3;
  void (*multiply)(const Gemm&, const NarrowMatrix&, Size column);
};

}  // namespace armnn_py
