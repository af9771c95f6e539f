// Moving data. Elements of four bytes travel as floats, whose bits no kernel here changes.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

struct CopyKernels {
  // output[column * output_stride + row] = input[row * input_stride + column]
  void (*transpose)(const float* input, Size input_stride, float* output, Size output_stride, Size rows, Size columns);
  // Block i of the output is the `block` elements at input[offsets[i]].
  void (*gather)(const float* input, const std::int32_t* offsets, Size count, Size block, float* output);
  // By the FloatType of the input, then of the output.
  void (*convert[3][3])(const void* input, void* output, Size count);
};

}  // namespace armnn_py
