// The kernels around a product whose input is quantised as it runs, by the range of all its elements.
#pragma once

#include "kernels/activation.hpp"

namespace armnn_py {

// It holds 0. If any element is NaN, so are both ends.
struct ValueRange {
  float low, high;
};

// Rows of int32 sums, which become floats where they lie.
struct SumsToScale {
  std::int32_t* sums;
  Size rows, columns, stride;
  const float *factors, *biases;  // for each column; the biases may be null
  Activation activation;
};

struct DynamicKernels {
  ValueRange (*range)(const float* input, Size count);
  // With ties to even. A quotient that is NaN gives the byte 0.
  void (*quantize)(const float* input, float scale, int offset, std::uint8_t* output, Size count);
  void (*scale_sums)(const SumsToScale&);
};

}  // namespace armnn_py
