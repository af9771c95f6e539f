// Powers and remainders of floats, with the special cases of C's pow and fmod, under the rules of math.hpp.
#pragma once

#include "simd/math.hpp"

namespace armnn_py::ARMNN_ISA {

// (2^exponent * (1 + fraction))^y, for a result within the range of doubles.
// The product of y and the logarithm magnifies each rounding, so this works in doubles. The compiler vectorises it.
ARMNN_INLINE float power_in_doubles(double exponent, double fraction, double y) {
  constexpr double ln2 = 0.6931471805599453, double_rounder = 0x1.8p52;
  // The series of log(1 + fraction) = 2 atanh(s), then that of e^r.
  const double s = fraction / (2 + fraction), square = s * s;
  double sum = 1.0 / 15;
  ARMNN_UNROLL
  for (int k = 13; k > 0; k -= 2) sum = sum * square + 1.0 / k;
  const double log2_result = y * (exponent + s * sum * (2 / ln2));
  const double shifted = log2_result + double_rounder;
  const double r = (log2_result - (shifted - double_rounder)) * ln2;
  double coefficient = 1.0 / 362880, near_one = coefficient;
  ARMNN_UNROLL
  for (int k = 9; k > 0; --k) near_one = near_one * r + (coefficient *= k);
  return float(near_one * __builtin_bit_cast(double, (__builtin_bit_cast(std::uint64_t, shifted) + 1023) << 52));
}

// Within 0.51 ulp, so a result that a float can hold is exact.
inline Float pow(Float x, Float y) {
  const Float base = abs(x);
  const auto [exponent, fraction] = split_number(base);
  const Float rough_log2 =
      select(base == 0.0f, -infinity, select(base < infinity, fma(fraction, 1.44f, exponent), base));
  const Float rough_result = y * rough_log2;
  const Mask in_range = abs(rough_result) < 400.0f;

  float exponents[width], fractions[width], powers[width];
  store(exponents, exponent);
  store(fractions, fraction);
  store(powers, select(in_range, y, 0.0f));
  // Unrolled first, the loop would stay scalar.
#pragma GCC unroll 1
  for (int i = 0; i < width; ++i) powers[i] = power_in_doubles(exponents[i], fractions[i], powers[i]);

  Float result = select(in_range, load(powers), select(rough_result < 0.0f, 0.0f, rough_result * infinity));
  result = select((y == 0.0f) | (base == 1.0f), 1.0f, result);
  const Mask whole = trunc(y) == y, odd = whole & ~(trunc(y * 0.5f) == y * 0.5f);
  return select((x < 0.0f) & (-infinity < x) & ~whole, not_a_number, select(odd, with_sign_of(x, result), result));
}

// x - y * trunc(x / y), exactly.
inline Float fmod(Float x, Float y) {
  const Mask defined = (abs(x) < infinity) & (0.0f < abs(y));
  const Float divisor = select(defined, abs(y), 1.0f);
  Float rest = select(defined, abs(x), 0.0f);
  // Long division, in digits small enough for each multiply-add to be exact.
  constexpr float radix = 0x1p20f;
  while (any(divisor <= rest)) {
    Float unit = divisor;
    while (any(unit * radix < rest)) unit = select(unit * radix < rest, unit * radix, unit);
    const Float left = fma(-trunc(rest / unit), unit, rest);
    rest = select(divisor <= rest, select(left < 0.0f, left + unit, left), rest);
  }
  return select(defined, with_sign_of(x, rest), not_a_number);
}

// The remainder with the sign of y.
ARMNN_INLINE Float modulo(Float x, Float y) {
  const Float rest = fmod(x, y);
  return select(rest == 0.0f, with_sign_of(y, 0.0f), select((rest < 0.0f) ^ (y < 0.0f), rest + y, rest));
}

}  // namespace armnn_py::ARMNN_ISA
