// Exponentials, logarithms and the error function of single doubles, each within a few ulp.
#pragma once

#include "kernels/double_math.hpp"

namespace armnn_py::ARMNN_ISA::doubles {

ARMNN_INLINE double abs(double x) { return __builtin_fabs(x); }
ARMNN_INLINE double two_to_the(std::int64_t exponent) { return from_bits(std::uint64_t(1023 + exponent) << 52); }

// e^x is (1 + rest) * 2^whole.
struct Growth {
  int whole;
  double rest;

  // For |x| up to 800.
  ARMNN_INLINE explicit Growth(double x) {
    const double halvings = __builtin_rint(x * (1 / ln2.high));
    const double r = __builtin_fma(-halvings, ln2.low, __builtin_fma(-halvings, ln2.high, x));
    double tail = 0;
    ARMNN_UNROLL
    for (int k = 14; k > 1; --k) tail = __builtin_fma(tail, r, 1) * (1.0 / k);
    whole = int(halvings), rest = __builtin_fma(r * r, tail, r);
  }

  // In two factors, since 2^whole may lie beyond the doubles.
  ARMNN_INLINE double value() const { return (1 + rest) * two_to_the(whole / 2) * two_to_the(whole - whole / 2); }
};

__attribute__((noinline)) inline double exp(double x) {
  return x != x ? x : Growth(x < -800 ? -800 : x > 800 ? 800 : x).value();
}

__attribute__((noinline)) inline double expm1(double x) {
  if (x == 0 || !(abs(x) < 40)) return x == 0 ? x : exp(x) - 1;
  const Growth growth(x);
  const double scale = two_to_the(growth.whole);
  return __builtin_fma(scale, growth.rest, scale - 1);
}

// By the series of log(1 + f) = 2 atanh(f / (2 + f)), with 1 + f within a factor of the root of 2 from 1.
__attribute__((noinline)) inline double log(double x) {
  if (!(0 < x && x < infinite)) return x == 0 ? -infinite : x < 0 ? undefined : x;
  const int lift = x < __DBL_MIN__ ? 64 : 0;
  const std::uint64_t normal = bits(lift ? x * 0x1p64 : x);
  const std::int64_t exponent = std::int64_t(normal - bits(0.7071067811865476)) >> 52;
  const double f = from_bits(normal - (std::uint64_t(exponent) << 52)) - 1, s = f / (2 + f), whole = exponent - lift;
  double tail = 0;
  ARMNN_UNROLL
  for (int k = 23; k > 1; k -= 2) tail = (tail + 2.0 / k) * (s * s);
  return __builtin_fma(whole, ln2.high, f + __builtin_fma(s, tail - f, whole * ln2.low));
}

inline double log1p(double x) {
  if (x == 0 || !(-1 < x && x < infinite)) return x == 0 ? x : log(1 + x);
  const Wide sum = exact_sum(1, x);
  return log(sum.high) + sum.low / sum.high;
}

inline double sigmoid(double x) {
  const double small = exp(-abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

inline double softplus(double x) { return max(x, 0) + log1p(exp(-abs(x))); }

inline double tanh(double x) {
  const double growth = expm1(2 * min(abs(x), 20));
  return __builtin_copysign(growth / (growth + 2), x);
}

// e^x / 2, which is finite a little further than e^x.
inline double half_exp(double x) {
  if (!(x < 800)) return x * infinite;
  Growth growth(x);
  --growth.whole;
  return growth.value();
}

inline double sinh(double x) {
  const double growth = expm1(abs(x));
  return __builtin_copysign(abs(x) < 40 ? (growth + growth / (growth + 1)) / 2 : half_exp(abs(x)), x);
}

inline double cosh(double x) {
  const double half = half_exp(abs(x));
  return half + 0.25 / half;
}

inline double asinh(double x) {
  const double t = abs(x);
  return __builtin_copysign(t > 0x1p28 ? log(t) + ln2.high : log1p(t + t * t / (1 + __builtin_sqrt(1 + t * t))), x);
}

inline double acosh(double x) {
  if (x < 1) return undefined;
  return x > 0x1p28 ? log(x) + ln2.high : log1p(x - 1 + __builtin_sqrt((x - 1) * (x + 1)));
}

inline double atanh(double x) { return __builtin_copysign(log1p(2 * abs(x) / (1 - abs(x))) / 2, x); }

inline constexpr double inverse_root_of_pi = 0.5641895835477563;

// Taylor's series, for |x| up to 1.
inline double erf_near_zero(double x) {
  double tail = 0;
  ARMNN_UNROLL
  for (int k = 19; k > 0; --k) tail = (tail + 1.0 / (2 * k + 1)) * (x * x) * (-1.0 / k);
  return 2 * inverse_root_of_pi * __builtin_fma(x, tail, x);
}

// Laplace's continued fraction, for x from 1. It needs fewer terms as x grows.
inline double erfc_of_large(double x) {
  if (!(x < 28)) return x != x ? x : 0;
  const double square = x * x;
  double divisor = x;
  for (int k = 12 + int(220 / square); k > 0; --k) divisor = x + 0.5 * k / divisor;
  return exp(-square) * ((1 - __builtin_fma(x, x, -square)) * inverse_root_of_pi / divisor);
}

inline double erf(double x) { return abs(x) < 1 ? erf_near_zero(x) : __builtin_copysign(1 - erfc_of_large(abs(x)), x); }
inline double erfc(double x) { return x < 1 ? 1 - erf(x) : erfc_of_large(x); }

// The remainder with the sign of x, by long division. Each subtraction is exact.
inline double fmod(double x, double y) {
  double rest = abs(x), step = abs(y);
  if (!(rest < infinite && step > 0)) return undefined;
  if (rest < step) return x;
  while (2 * step <= rest) step *= 2;
  for (; step >= abs(y); step /= 2) rest -= rest >= step ? step : 0;
  return __builtin_copysign(rest, x);
}

// And with the sign of y.
inline double modulo(double x, double y) {
  const double rest = fmod(x, y);
  return rest == 0 ? __builtin_copysign(0, y) : (rest < 0) != (y < 0) ? rest + y : rest;
}

}  // namespace armnn_py::ARMNN_ISA::doubles
