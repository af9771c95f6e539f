// The vector interface with one lane. It defines what each function means: the other headers give the same bits.
#pragma once

#include "simd/types.hpp"

namespace armnn_py::scalar {

inline constexpr int width = 1;
inline constexpr int register_count = 16;

struct Float {
  float raw;
  Float() = default;
  Float(float value) : raw(value) {}
};

// 32-bit integers. Arithmetic wraps around.
struct Int {
  std::int32_t raw;
  Int() = default;
  Int(std::int32_t value) : raw(value) {}
};

struct Mask {
  bool raw;
};

ARMNN_INLINE Float operator+(Float a, Float b) { return a.raw + b.raw; }
ARMNN_INLINE Float operator-(Float a, Float b) { return a.raw - b.raw; }
ARMNN_INLINE Float operator*(Float a, Float b) { return a.raw * b.raw; }
ARMNN_INLINE Float operator/(Float a, Float b) { return a.raw / b.raw; }
// a * b + c, rounded once.
ARMNN_INLINE Float fma(Float a, Float b, Float c) { return __builtin_fmaf(a.raw, b.raw, c.raw); }
ARMNN_INLINE Float sqrt(Float a) { return __builtin_sqrtf(a.raw); }
// To the nearest whole number, ties to even. All four keep the sign of a zero.
ARMNN_INLINE Float round(Float a) { return __builtin_rintf(a.raw); }
ARMNN_INLINE Float floor(Float a) { return __builtin_floorf(a.raw); }
ARMNN_INLINE Float ceil(Float a) { return __builtin_ceilf(a.raw); }
ARMNN_INLINE Float trunc(Float a) { return __builtin_truncf(a.raw); }

// Comparisons with NaN are false.
ARMNN_INLINE Mask operator<(Float a, Float b) { return {a.raw < b.raw}; }
ARMNN_INLINE Mask operator<=(Float a, Float b) { return {a.raw <= b.raw}; }
ARMNN_INLINE Mask operator==(Float a, Float b) { return {a.raw == b.raw}; }
ARMNN_INLINE Mask is_nan(Float a) { return {a.raw != a.raw}; }
ARMNN_INLINE Float select(Mask mask, Float yes, Float no) { return mask.raw ? yes : no; }
ARMNN_INLINE Mask operator&(Mask a, Mask b) { return {a.raw && b.raw}; }
ARMNN_INLINE Mask operator|(Mask a, Mask b) { return {a.raw || b.raw}; }
ARMNN_INLINE Mask operator^(Mask a, Mask b) { return {a.raw != b.raw}; }
ARMNN_INLINE Mask operator~(Mask a) { return {!a.raw}; }
// For skipping work that no lane needs. A lane's result must not depend on it.
ARMNN_INLINE bool any(Mask a) { return a.raw; }

ARMNN_INLINE Int bits(Float a) { return __builtin_bit_cast(std::int32_t, a.raw); }
ARMNN_INLINE Float from_bits(Int a) { return __builtin_bit_cast(float, a.raw); }
ARMNN_INLINE Int operator+(Int a, Int b) { return std::int32_t(std::uint32_t(a.raw) + std::uint32_t(b.raw)); }
ARMNN_INLINE Int operator-(Int a, Int b) { return std::int32_t(std::uint32_t(a.raw) - std::uint32_t(b.raw)); }
ARMNN_INLINE Int operator&(Int a, Int b) { return a.raw & b.raw; }
ARMNN_INLINE Int operator|(Int a, Int b) { return a.raw | b.raw; }
ARMNN_INLINE Int operator^(Int a, Int b) { return a.raw ^ b.raw; }
ARMNN_INLINE Int operator<<(Int a, int count) { return a.raw << count; }
ARMNN_INLINE Int operator>>(Int a, int count) { return a.raw >> count; }
ARMNN_INLINE Int operator*(Int a, Int b) { return std::int32_t(std::uint32_t(a.raw) * std::uint32_t(b.raw)); }
ARMNN_INLINE Int min(Int a, Int b) { return a.raw < b.raw ? a : b; }
ARMNN_INLINE Int max(Int a, Int b) { return a.raw < b.raw ? b : a; }
ARMNN_INLINE Mask operator<(Int a, Int b) { return {a.raw < b.raw}; }
ARMNN_INLINE Mask operator==(Int a, Int b) { return {a.raw == b.raw}; }

// Rounds to nearest, ties to even.
ARMNN_INLINE Float to_float(Int a) { return float(a.raw); }
// Both saturate, and NaN gives 0. Ties round to even.
ARMNN_INLINE Int truncate_to_int(Float a) {
  if (a.raw != a.raw) return 0;
  return a.raw >= 0x1p31f ? INT32_MAX : a.raw <= -0x1p31f ? INT32_MIN : std::int32_t(a.raw);
}
ARMNN_INLINE Int round_to_int(Float a) { return truncate_to_int(round(a)); }

// NaN propagates, and -0 is below +0.
ARMNN_INLINE Float min(Float a, Float b) {
  if (a.raw == b.raw) return from_bits(bits(a) | bits(b));
  return a.raw < b.raw || a.raw != a.raw ? a : b;
}
ARMNN_INLINE Float max(Float a, Float b) {
  if (a.raw == b.raw) return from_bits(bits(a) & bits(b));
  return a.raw > b.raw || a.raw != a.raw ? a : b;
}
// min and max in one instruction on x86, for a bound that is neither zero nor NaN.
ARMNN_INLINE Float at_most(Float a, Float bound) { return bound.raw < a.raw ? bound : a; }
ARMNN_INLINE Float at_least(Float a, Float bound) { return bound.raw > a.raw ? bound : a; }

// Adds the upper half of the lanes to the lower half until one lane is left.
ARMNN_INLINE float sum_lanes(Float a) { return a.raw; }
// The same tree for any commutative Float(Float, Float). Every lane holds the result.
template <class Combine>
ARMNN_INLINE Float fold_lanes(Float a, Combine) {
  return a;
}
// Lane j of row i becomes lane i of row j.
ARMNN_INLINE void transpose(Float (&)[width]) {}
// Lane i becomes lane lanes[i] of `a`. With two vectors, the lanes of `b` are numbered from `width`.
ARMNN_INLINE Float permute(Float a, Int /*lanes*/) { return a; }
ARMNN_INLINE Float permute(Float a, Float b, Int lanes) { return lanes.raw < width ? a : b; }
ARMNN_INLINE Float gather(const float* base, Int indices) { return base[indices.raw]; }

// Four bytes to a lane, the first in the low bits.
ARMNN_INLINE Int load_groups(const std::int8_t* from) {
  std::int32_t group;
  __builtin_memcpy(&group, from, 4);
  return group;
}
// Adds to `sums` the four products of a lane's unsigned bytes in `a` with its signed bytes in `b`, exactly.
ARMNN_INLINE Int add_byte_products(Int a, Int b, Int sums) {
  for (int shift = 0; shift < 32; shift += 8) sums = sums + (a.raw >> shift & 0xFF) * std::int8_t(b.raw >> shift);
  return sums;
}

ARMNN_INLINE Float load(const float* from) { return *from; }
ARMNN_INLINE void store(float* to, Float a) { *to = a.raw; }
// A store that bypasses the caches where the CPU can. `to` is aligned to a vector, and end_streaming() must follow.
ARMNN_INLINE void stream(float* to, Float a) { store(to, a); }
ARMNN_INLINE void end_streaming() {}
ARMNN_INLINE Int load(const std::int32_t* from) { return *from; }
ARMNN_INLINE void store(std::int32_t* to, Int a) { *to = a.raw; }
ARMNN_INLINE Int load(const std::uint16_t* from) { return *from; }
// Keeps the low 16 bits.
ARMNN_INLINE void store(std::uint16_t* to, Int a) { *to = std::uint16_t(a.raw); }
ARMNN_INLINE Int load(const std::int16_t* from) { return *from; }
ARMNN_INLINE Int load(const std::uint8_t* from) { return *from; }
ARMNN_INLINE Int load(const std::int8_t* from) { return *from; }
// Keeps the low 8 bits. To saturate, take min and max first.
ARMNN_INLINE void store(std::uint8_t* to, Int a) { *to = std::uint8_t(a.raw); }

ARMNN_INLINE Float load(const Half* from) {
  const int magnitude = from->bits & 0x7FFF;
  const Float value = magnitude >= 0x7C00  ? from_bits(magnitude << 13 | 0x7F800000)
                      : magnitude >= 0x400 ? from_bits((magnitude << 13) + (112 << 23))
                                           : Float(float(magnitude) * 0x1p-24f);
  return from_bits(bits(value) | (from->bits & 0x8000) << 16);
}

// Rounds to nearest, ties to even.
ARMNN_INLINE void store(Half* to, Float a) {
  const int magnitude = bits(a).raw & 0x7FFFFFFF;
  int half;
  if (magnitude >= 0x47800000) {
    half = magnitude > 0x7F800000 ? 0x7E00 : 0x7C00;
  } else if (magnitude < 0x38800000) {
    // The floats from 0.5 up lie as far apart as denormal halves, so the addition does the rounding.
    half = (bits(from_bits(magnitude) + 0.5f) - bits(0.5f)).raw;
  } else {
    half = (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  }
  to->bits = std::uint16_t(half | (bits(a).raw >> 16 & 0x8000));
}

}  // namespace armnn_py::scalar
