// How the norms serve data at the ends of float32's range.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

// Squares that were summed in float32 may have lost digits to underflow if their mean is below this.
inline constexpr double least_mean_square = 0x1p-100;

// The power of two that the data is multiplied by, so that float32 holds its deviations and the inverse of their size.
// It is 1 for all but extreme data. Being static, each instruction set has its own copy.
static ARMNN_INLINE double range_factor(double variance, double eps) {
  return variance + eps > 0x1p200 ? 0x1p-64 : variance > 0 && variance + eps < 0x1p-200 ? 0x1p64 : 1;
}

}  // namespace armnn_py
