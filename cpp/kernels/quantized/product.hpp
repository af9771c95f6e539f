// Exact products of bytes, for convolutions of every kind.
//
// The input is first staged in scratch: padded, with the sign and size that the CPU's multiplication wants, and with
// room to read past its end. A step then adds `group` products to each sum.
#pragma once

#include <cstddef>

#include "kernels/quantized/rescaling.hpp"

namespace armnn_py {

// The part of a padded row that is staged.
struct ByteLine {
  static constexpr Size outside = -1;
  struct Run {
    Size start, count;  // `start` is `outside` for padding
  };

  const Run* runs;
  Size run_count;
  int padding;
  int flip;  // 128 to change the bytes' sign, else 0
};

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
  // No weight is -128 in two steps running, so the products of two steps add up within 16 bits.
  bool pairs_fit;
  // If given, each sum loses its row's times its column's offset. A row has its sum in each lane of a vector.
  const std::int32_t* row_sums = nullptr;
  const std::int32_t* weight_offsets = nullptr;

  ChannelScales scales;
  void* output;
  Size output_stride;
  std::byte* scratch;  // `scratch_per_step` bytes for each step, and for one more
};

struct ByteProductKernels {
  struct Method {
    // A dense line is one row of the input. A depthwise one has a group for each position in `group` rows.
    void (*stage_line)(const ByteLine&, const std::byte* const* rows, std::byte* staged);
    void (*multiply)(const ByteProduct&);
    Size group, strip, tile_rows;
  };
  static constexpr int largest_group = 4;  // of a depthwise step
  // How far staging may write past its end, and a product read.
  static constexpr Size overshoot_bytes = 256;

  const char* name;
  Size width, staged_bytes, scratch_per_step;
  bool stages_signed;

  Method dense, depthwise;  // the paired build has only the first
};

}  // namespace armnn_py
