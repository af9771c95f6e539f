// Moving data. Elements travel in the lanes of floats, whose bits no kernel here changes.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

struct CopyKernels {
  // output[column * output_stride + row] = input[row * input_stride + column]
  template <class T>
  using Transpose = void (*)(const T* input, Size input_stride, T* output, Size output_stride, Size rows, Size columns);
  Transpose<float> transpose;
  Transpose<std::uint16_t> transpose_pairs;
  Transpose<std::uint8_t> transpose_bytes;
  // For outputs too large to stay in a cache: bypasses it, where the output's alignment allows.
  Transpose<float> transpose_streaming;
  // output[row * output_stride + column] = input[row * input_stride + column], for rows too short to call memcpy on.
  void (*copy_rows)(const float* input, Size input_stride, float* output, Size output_stride, Size rows, Size columns);
  // Transposes a stack of [groups, channels] matrices, and writes the output's rows from `first` up to `end`.
  // An entry is `inner` elements.
  void (*shuffle)(const void* input, void* output, Size element_bytes, Size groups, Size channels, Size inner,
                  Size first, Size end);
};

}  // namespace armnn_py
