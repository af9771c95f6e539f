// Pools bilinear samples of a channels-last picture. Vectors run across the channels.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

// Along one axis: the offsets of a sample's two neighbours, and their weights.
struct RoiSample {
  Size low, high;
  float low_weight, high_weight;
};

// A bin has a sample for each pair of a row and a column. Those outside the picture are zeros, and are left out here.
struct RoiBin {
  const RoiSample *rows, *rows_end, *columns, *columns_end;
  float samples;  // with those outside
  bool has_zeros;
};

struct RoiAlignKernels {
  using Pool = void (*)(const float* picture, const RoiBin& bin, Size channels, float* output);
  // As in ONNX, `max` is that of the weighted neighbours, and not of their sums.
  Pool average, max;
};

}  // namespace armnn_py
