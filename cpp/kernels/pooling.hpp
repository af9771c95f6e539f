// Pooling, in the two passes that operators/reductions/pooling.hpp describes.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

ARMNN_ENUM(PoolingAlgorithm, max, average, l2, sum);

// The windows along a padded row of channels-last pixels.
struct PoolingRow {
  Size outputs, channels, kernel, stride, dilation;
  // For narrow pixels, where each output element's window starts in the row. Else null.
  const std::int32_t* starts;
  // For each output pixel, or with `starts` for each element.
  const float* divisors;
};

// Some padded rows in scratch, one for each output row. `slack` floats after the last may be read too.
struct PoolingBand {
  static constexpr Size most_rows = 64, slack = 48;

  float* first;
  Size rows, stride;
};

// Row i of a band combines the next counts[i] of the input rows that start at `offsets`, which may be none.
struct PoolingSources {
  const float* input;
  const Size* offsets;
  const Size* counts;
  Size length;
  float factor;  // of each value in a sum
};

// Whether some results may be wrong because their sums left the range of float32.
struct PoolingLosses {
  // A root below this may come from squares that have lost digits.
  static constexpr float least_root = 0x1p-50f;

  bool overflow, underflow;
};

struct PoolingKernels {
  // L2 squares the values.
  void (*merge_rows)(PoolingAlgorithm, PoolingSources, PoolingBand);
  // `divisors` are what the other axes contribute to the means of each row.
  void (*slide)(PoolingAlgorithm, PoolingRow, const float* divisors, PoolingBand, float* output);
  PoolingLosses (*find_losses)(PoolingAlgorithm, const float* output, Size count);
};

}  // namespace armnn_py
