// How int32 sums become bytes.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

// A result in steps of the output is stored as clamp(steps + offset, low, high).
struct ByteRange {
  bool is_signed;
  int offset, low, high;
  ARMNN_FIELDS(ByteRange, is_signed, offset, low, high);
};

// With `none` the sums are stored as they are. `fixed_point` is TFLite's: times mantissa / 2^31, rounded, then divided
// by 2^shift, rounded. The others multiply by a factor: in float32, or in `float64` with ties away from zero.
// `short_fixed_point` is TFLite's for 64-bit sums: the mantissa is cut to 15 bits, and ties round up, once.
ARMNN_ENUM(Arithmetic, none, fixed_point, ties_to_even, ties_away, float64, short_fixed_point);

// Each table has an entry for each channel, and can be read a vector beyond. No factor is above 1024.
struct ChannelScales {
  Arithmetic arithmetic;
  const std::int32_t *mantissas, *shifts;
  const float* factors;
  const double* exact_factors;
  ByteRange range;
};

}  // namespace armnn_py
