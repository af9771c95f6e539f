// Pooling, in the two passes that operators/pooling.hpp describes.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

enum class PoolingAlgorithm { max, average, l2, sum };

// The windows along a padded row of channels-last pixels.
struct PoolingRow {
  Size outputs, channels, kernel, stride, dilation;
  // For narrow pixels, where each output element's window starts in the row. Else null.
  const std::int32_t* starts;
  // For each output pixel, or with `starts` for each element.
  const float* divisors;
};

struct PoolingKernels {
  // Combines `count` rows, at least one, which start at `offsets`. L2 squares the values.
  void (*merge_rows)(PoolingAlgorithm, const float* input, const Size* offsets, Size count, Size length, float* merged);
  // `divisor` is what the other axes contribute to a mean's.
  void (*slide)(PoolingAlgorithm, PoolingRow, float divisor, const float* row, float* output);
};

}  // namespace armnn_py
