// Exact products of bytes, for convolutions of every kind.
//
// The input is first staged in scratch: padded, with the sign and size that the CPU's multiplication wants, and with
// room to read past its end. A step then adds `group` products to each sum.
#pragma once

#include <cstddef>

#include "kernels/quantized/rescaling.hpp"

namespace armnn_py {

// Weights are packed in strips of columns. The last strip is narrower, but a whole number of vectors.
//
//   strip 0:  step 0: w[0..group-1, column 0] w[.., column 1] ...    step 1: ...
//   strip 1:  ...
struct ByteProduct {
  // Step s of row m reads a group at row_bytes[m] + step_bytes[s]. Depthwise, each column has its own, side by side.
  const std::byte* staged;
  const Size* row_bytes;
  Size rows;
  const Size* step_bytes;
  Size steps;

  const std::int8_t* weights;
  const std::int32_t* biases;
  Size columns;

  ChannelScales scales;
  void* output;
  Size output_stride;
};

struct ByteProductKernels {
  struct Method {
    void (*multiply)(const ByteProduct&);
    Size strip, tile_rows;
  };
  static constexpr int largest_group = 4;
  // How far staging may write past its end, and a product read.
  static constexpr Size overshoot_bytes = 256;

  const char* name;
  Size width, group, staged_bytes;
  bool stages_signed;

  // Both take the bytes' exclusive or with `flip`. The second makes a group of each position in `group` rows.
  void (*stage)(const std::byte* input, Size count, int flip, std::byte* staged);
  void (*stage_interleaved)(const std::byte* const* rows, Size count, int flip, std::byte* staged);
  Method dense, depthwise;
};

}  // namespace armnn_py
