// The product of unsigned and signed bytes, with exact 32-bit sums: no pair of products saturates.
// It serves the recurrent layers, whose packed weights are stored and so lie alike on every CPU.
#pragma once

#include "kernels/gemm.hpp"

namespace armnn_py {

// B is packed in panels of 16 columns, with four values of k side by side. Both k and the columns are padded with
// zeros.
//
//   panel 0:  b[0..3,0] b[0..3,1] ... b[0..3,15]    b[4..7,0] ... b[4..7,15]    ...
//   panel 1:  b[0..3,16] ...
inline constexpr int depth_group = 4;

// Sums of more products than this could leave 32 bits.
inline constexpr Size max_int8_depth = 65536;

struct GemmInt8 {
  // Row m of A is the `depth` bytes at a + row_offsets[m].
  const std::uint8_t* a;
  const Size* row_offsets;
  Size rows;
  Size depth;

  const std::int8_t* panels;
  Size columns;

  std::int32_t* output;
  Size output_stride;
};

struct GemmInt8Kernels {
  void (*multiply)(const GemmInt8&);
};

}  // namespace armnn_py
