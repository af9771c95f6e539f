// Transcendental functions from correctly rounded operations alone, so that every instruction set gives the same bits.
#pragma once

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {

inline constexpr float infinity = __builtin_inff();
inline constexpr float not_a_number = __builtin_nanf("");

// Horner's rule, from the highest coefficient down.
template <class... Lower>
ARMNN_INLINE Float polynomial(Float x, float highest, Lower... lower) {
  Float result = highest;
  ((result = fma(result, x, lower)), ...);
  return result;
}

// 2^n for n in [-126, 127].
ARMNN_INLINE Float power_of_two(Int n) { return from_bits((n + 127) << 23); }

// Floats of this size are whole numbers, so adding it rounds a small one and leaves that in the low bits.
inline constexpr float rounder = 0x1.8p23f;

// e^x = 2^exponent * (1 + fraction)
struct SplitExponential {
  Int exponent;
  Float fraction;
};

ARMNN_INLINE SplitExponential split_exponential(Float x) {
  const Float shifted = fma(x, 1.44269502f, rounder);
  const Float n = shifted - rounder;
  const Float r = fma(n, 1.90465432e-9f, fma(n, -0.693147182f, x));
  // A minimax fit of (e^r - 1 - r) / r^2 on |r| <= ln(2) / 2.
  const Float tail = polynomial(r, 0.00138825143f, 0.00836655777f, 0.0416672006f, 0.166665435f, 0.49999997f);
  return {bits(shifted) - bits(rounder), fma(r * r, tail, r)};
}

// e^x, or with a `shift` of -1 half of that, which overflows later. Within 2 ulp.
ARMNN_INLINE Float exp(Float x, int shift = 0) {
  if (__builtin_expect(!any(~(abs(x) < 86.0f)), true)) {
    // The same bits in fewer instructions, since no lane is near the ends of the range.
    const auto [exponent, fraction] = split_exponential(x);
    return from_bits(bits(fraction + 1.0f) + ((exponent + shift) << 23));
  }
  // Lanes that round to zero skip the arithmetic, because x86 takes a hundred cycles over each underflow.
  const Mask vanishes = x < -104.0f;
  const auto [exponent, fraction] = split_exponential(at_most(select(vanishes, 0.0f, x), 90.0f));
  // Two factors reach both infinity and the denormals, and only the second rounds.
  const Int half = exponent >> 1;
  const Float first = power_of_two(half);
  return select(vanishes, 0.0f, fma(fraction, first, first) * power_of_two(exponent - half + shift));
}

// e^x for x of at most 0, in two thirds of exp's instructions. Below 2e-38 it gives 0, which no sum with a 1 notices.
ARMNN_INLINE Float decay(Float x) {
  const auto [exponent, fraction] = split_exponential(x);
  const Float scale = power_of_two(exponent);
  return select(x < -87.0f, 0.0f, fma(fraction, scale, scale));
}

// e^x - 1 for x in [-87, 88], accurate near zero.
ARMNN_INLINE Float exp_minus_one(Float x) {
  const auto [exponent, fraction] = split_exponential(x);
  const Float scale = power_of_two(exponent);
  return fma(fraction, scale, scale - 1.0f);
}

// 2^x for x in [-125, 127], in half the instructions of exp. A NaN gives any value.
ARMNN_INLINE Float exp2_in_range(Float x) {
  const Float shifted = x + rounder;
  const Float r = x - (shifted - rounder);
  const Float near_one =
      polynomial(r, 0.000153293106f, 0.00133909704f, 0.00961849932f, 0.0555035956f, 0.240226477f, 0.693147182f, 1.0f);
  return from_bits(bits(near_one) + (bits(shifted) << 23));
}

// e^x - 1 for any x.
ARMNN_INLINE Float expm1(Float x) {
  const Float moderate = exp_minus_one(at_most(at_least(x, -87.0f), 88.0f));
  const Mask large = 88.0f < x;
  return select(x == 0.0f, x, any(large) ? select(large, exp(x), moderate) : moderate);
}

// x = 2^exponent * (1 + fraction), with 1 + fraction in [sqrt(1/2), sqrt(2)). For a finite x above 0.
struct SplitNumber {
  Float exponent, fraction;
};

ARMNN_INLINE SplitNumber split_number(Float x) {
  // A denormal's bits count units of 2^-149.
  const Mask denormal = x < 0x1p-126f;
  const Int normal = bits(select(denormal, to_float(bits(x)), x));
  const Int exponent = (normal - bits(0.707106769f)) >> 23;
  return {to_float(exponent) - select(denormal, 149.0f, 0.0f), from_bits(normal - (exponent << 23)) - 1.0f};
}

// Within 1 ulp.
ARMNN_INLINE Float log(Float x) {
  const auto [exponent, f] = split_number(x);
  // A minimax fit of (log(1 + f) - f) / f^2.
  const Float tail = polynomial(f, -0.0762286186f, 0.129084989f, -0.132446885f, 0.14181219f, -0.166087627f, 0.20002f,
                                -0.250016004f, 0.333333254f, -0.499999881f);
  const Float result = fma(exponent, 0.693147182f, fma(f * f, tail, fma(exponent, -1.90465432e-9f, f)));
  const Float special = select(x == 0.0f, -infinity, select(x < 0.0f, not_a_number, x));
  return select((0.0f < x) & (x < infinity), result, special);
}

// log(1 + x), accurate near zero.
ARMNN_INLINE Float log1p(Float x) {
  const Float sum = x + 1.0f;
  const Float lost = select((0.0f < sum) & (sum < infinity), (x - (sum - 1.0f)) / sum, 0.0f);
  return select(sum == 1.0f, x, log(sum) + lost);
}

// Within 4 ulp.
ARMNN_INLINE Float sigmoid(Float x) {
  const Float small = exp(-abs(x));
  return select(x < 0.0f, small, 1.0f) / (small + 1.0f);
}

// Within 4 ulp.
ARMNN_INLINE Float tanh(Float x) {
  const Float growth = exp_minus_one(at_most(abs(x), 10.0f) * 2.0f);
  return with_sign_of(x, growth / (growth + 2.0f));
}

ARMNN_INLINE Float erf(Float x) {
  const Float t = at_most(abs(x), 4.0f);
  // Minimax fits of erf(t) / t - 1 below 1, and of log2(1 - erf(t)) above.
  const Float excess = polynomial(t * t, 7.80690316e-05f, -0.00079978531f, 0.0051871622f, -0.0268533472f, 0.112835787f,
                                  -0.37612626f, 0.128379166f);
  const Float log_rest = polynomial(t - 1.0f, 0.000195466302f, -0.00237668632f, 0.0139460135f, -0.059698768f,
                                    -1.2164017f, -3.80722141f, -2.66841674f);
  return with_sign_of(x, select(1.0f <= t, 1.0f - exp2_in_range(log_rest), fma(excess, t, t)));
}

}  // namespace armnn_py::ARMNN_ISA
