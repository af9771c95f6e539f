// Arithmetic on single doubles, with the special cases that the vectors of floats have, and under the same rules.
#pragma once

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA::doubles {

inline constexpr double infinite = __builtin_inf(), undefined = __builtin_nan("");

ARMNN_INLINE std::uint64_t bits(double a) { return __builtin_bit_cast(std::uint64_t, a); }
ARMNN_INLINE double from_bits(std::uint64_t a) { return __builtin_bit_cast(double, a); }

ARMNN_INLINE double min(double a, double b) { return a == b ? from_bits(bits(a) | bits(b)) : a < b || a != a ? a : b; }
ARMNN_INLINE double max(double a, double b) { return a == b ? from_bits(bits(a) & bits(b)) : a > b || a != a ? a : b; }

// The neighbouring float whose last bit is set, unless a float holds the value. Rounding that to fewer digits gives
// what rounding the double would.
ARMNN_INLINE float round_to_odd(double a) {
  const float nearest = float(a);
  const std::uint32_t below =
      __builtin_bit_cast(std::uint32_t, nearest) - (__builtin_fabs(nearest) > __builtin_fabs(a));
  return __builtin_bit_cast(float, below | (nearest != a));
}

// A number of twice the digits: the sum of two doubles, of which `high` is the nearest.
struct Wide {
  double high, low = 0;
};

ARMNN_INLINE Wide exact_sum(double a, double b) {
  const double sum = a + b, part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}
ARMNN_INLINE Wide operator+(double a, Wide b) {
  const Wide sum = exact_sum(a, b.high);
  return exact_sum(sum.high, sum.low + b.low);
}
ARMNN_INLINE Wide operator*(Wide a, Wide b) {
  const double product = a.high * b.high;
  return exact_sum(product, __builtin_fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}
ARMNN_INLINE Wide operator/(Wide a, Wide b) {
  const double quotient = a.high / b.high;
  return exact_sum(quotient, (__builtin_fma(-quotient, b.high, a.high) + a.low - quotient * b.low) / b.high);
}

inline constexpr Wide ln2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

// Of a finite x above 0, by the series of log(m) = 2 atanh(s). Only its first terms need all the digits.
ARMNN_INLINE Wide log2(double x) {
  const int lift = x < __DBL_MIN__ ? 64 : 0;
  const std::uint64_t normal = bits(lift ? x * 0x1p64 : x);
  const std::int64_t exponent = std::int64_t(normal - bits(0.7071067811865476)) >> 52;
  const double m = from_bits(normal - (std::uint64_t(exponent) << 52));
  const Wide s = Wide{m - 1} / exact_sum(m, 1), square = s * s;
  double tail = 0;
  ARMNN_UNROLL
  for (int k = 27; k > 5; k -= 2) tail = (tail + 15.0 / k) * square.high;
  return double(exponent - lift) + s * (15 + square * (5 + square * exact_sum(3, tail))) / (Wide{7.5} * ln2);
}

// For |x| up to 2000.
ARMNN_INLINE double exp2(Wide x) {
  const int whole = int(__builtin_rint(x.high)), half = whole / 2;
  const Wide r = (double(-whole) + x) * ln2;
  double tail = 0;
  ARMNN_UNROLL
  for (int k = 16; k > 3; --k) tail = (tail + 1) * r.high * (1.0 / k);
  const Wide near_one = (6 + r * (6 + r * (3 + r * exact_sum(1, tail)))) / Wide{6};
  return near_one.high * from_bits(std::uint64_t(1023 + half) << 52) *
         from_bits(std::uint64_t(1023 + whole - half) << 52);
}

// With the special cases of C's pow. Within 0.51 ulp, so a result that a double can hold is exact.
inline double pow(double x, double y) {
  const double base = __builtin_fabs(x);
  const bool whole = __builtin_trunc(y) == y, odd = whole && __builtin_trunc(y / 2) != y / 2;
  if (y == 0 || x == 1) return 1;
  if (x != x || y != y || (x < 0 && x > -infinite && !whole)) return undefined;
  double result = base == 1 ? 1 : (base > 1) == (y > 0) ? infinite : 0;
  if (0 < base && base < infinite) {
    const Wide logarithm = log2(base);
    if (__builtin_fabs(y * logarithm.high) < 2000) result = exp2(Wide{y} * logarithm);
  }
  return odd ? __builtin_copysign(result, x) : result;
}

}  // namespace armnn_py::ARMNN_ISA::doubles
