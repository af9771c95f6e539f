// Changing the type of elements by way of float32, and transforming Winograd weights: the arithmetic of a reorder.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

struct ConvertKernels {
  struct Type {
    Size bytes;
    void (*to_floats)(const void* input, float* output, Size count);
    // Rounds to nearest, ties to even. Integers saturate, and NaN becomes 0. A bool is true unless the value is zero.
    void (*from_floats)(const float* input, void* output, Size count);
  };
  // By ElementType.
  Type types[int(ElementType::boolean) + 1];
  // output[i] = input[i] * scales[i * step], where step is 0 or 1.
  void (*scale)(const float* input, const float* scales, Size step, float* output, Size count);
  // Denormals become zeros of their sign.
  void (*flush_denormals)(const float* input, float* output, Size count);
  // G w G' for `count` filters. G is alpha x 3; element (row, column) of w and of the result is a plane of filters.
  void (*winograd)(const float* g, int alpha, const float* input, float* output, Size plane_stride, Size count);
};

}  // namespace armnn_py
