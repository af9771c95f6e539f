// Trigonometric and hyperbolic functions and their inverses, under the rules of math.hpp. Polynomials are minimax fits.
#pragma once

#include "simd/math.hpp"

namespace armnn_py::ARMNN_ISA {

// Each is what the ones before it leave of pi / 2.
inline constexpr float half_pi[] = {1.57079637f, -4.37113883e-8f, -1.71512451e-15f};

// An angle of quarter_turns * pi / 2 + rest, where |rest| < 0.8. Only the two low bits of the turns count.
struct ReducedAngle {
  Int quarter_turns;
  Float rest;
};

// From here on three floats hold too little of pi.
inline constexpr float large_angle = 0x1p18f;

// Multiplies the angle's 24 bits by those 128 bits of 2 / pi that neither make whole turns nor vanish.
inline void reduce_large_angle(float angle, std::int32_t& quarter_turns, float& rest) {
  using Wide = unsigned __int128;
  // 2^232 * 2 / pi
  constexpr Wide high = Wide(0x000000A2F9836E4E) << 64 | 0x441529FC2757D1F5;
  constexpr Wide low = Wide(0x34DDC0DB6295993C) << 64 | 0x439041FE5163ABDE;
  const auto word = __builtin_bit_cast(std::uint32_t, angle);
  const int shift = 256 - int(word >> 23);
  const Wide window = high << (128 - shift) | low >> shift;
  // Quarter turns, with 62 bits after the point.
  const auto turns = std::uint64_t(((word & 0x7FFFFF) | 0x800000) * window >> 64);
  quarter_turns = std::int32_t((turns + (std::uint64_t(1) << 61)) >> 62);
  rest = float(double(std::int64_t(turns << 2)) * (1.5707963267948966 * 0x1p-64));
}

// For an angle that is not negative.
ARMNN_INLINE ReducedAngle reduce_angle(Float angle) {
  const Float shifted = fma(angle, 0.636619747f, rounder);
  const Float n = shifted - rounder;
  const Float rest = fma(n, -half_pi[2], fma(n, -half_pi[1], fma(n, -half_pi[0], angle)));
  if (!any(large_angle <= angle)) return {bits(shifted), rest};
  float angles[width], rests[width];
  std::int32_t turns[width];
  store(angles, angle);
  store(rests, rest);
  store(turns, bits(shifted));
  for (int i = 0; i < width; ++i) {
    if (large_angle <= angles[i] && angles[i] < infinity) reduce_large_angle(angles[i], turns[i], rests[i]);
  }
  return {load(turns), load(rests)};
}

ARMNN_INLINE Float sin_of(ReducedAngle angle) {
  const Float r = angle.rest, square = r * r;
  const Float sine = fma(r * square, polynomial(square, -0.000195060231f, 0.0083320979f, -0.166666538f), r);
  const Float cosine = polynomial(square, 2.44286457e-05f, -0.00138872908f, 0.0416666456f, -0.5f, 1.0f);
  const Float unsigned_result = select((angle.quarter_turns & 1) == 0, sine, cosine);
  return from_bits(bits(unsigned_result) ^ (angle.quarter_turns & 2) << 30);
}
ARMNN_INLINE Float cos_of(ReducedAngle angle) { return sin_of({angle.quarter_turns + 1, angle.rest}); }

ARMNN_INLINE Float times_sign_of(Float sign, Float a) { return from_bits(bits(a) ^ (bits(sign) & sign_bit)); }

ARMNN_INLINE Float sin(Float x) { return times_sign_of(x, sin_of(reduce_angle(abs(x)))); }
ARMNN_INLINE Float cos(Float x) { return cos_of(reduce_angle(abs(x))); }
ARMNN_INLINE Float tan(Float x) {
  const ReducedAngle angle = reduce_angle(abs(x));
  return times_sign_of(x, sin_of(angle) / cos_of(angle));
}

ARMNN_INLINE Float half_pi_minus(Float angle) { return half_pi[0] - (angle - half_pi[1]); }

// asin(t) for t up to 1/2, and acos(t) / 2 above.
ARMNN_INLINE Float folded_asin(Float t) {
  const Mask steep = 0.5f < t;
  const Float square = select(steep, fma(t, -0.5f, 0.5f), t * t);
  const Float sine = select(steep, sqrt(square), t);
  const Float tail = polynomial(square, 0.0422117971f, 0.0241520926f, 0.0454760417f, 0.0749525204f, 0.166667536f);
  return fma(sine * square, tail, sine);
}

ARMNN_INLINE Float asin(Float x) {
  const Float angle = folded_asin(abs(x));
  return with_sign_of(x, select(0.5f < abs(x), half_pi_minus(angle + angle), angle));
}

ARMNN_INLINE Float acos(Float x) {
  const Float angle = folded_asin(abs(x));
  const Float half = select(x < 0.0f, half_pi_minus(angle), angle);
  return select(0.5f < abs(x), half + half, half_pi_minus(with_sign_of(x, angle)));
}

ARMNN_INLINE Float atan(Float x) {
  const Mask steep = 1.0f < abs(x);
  const Float t = select(steep, 1.0f / abs(x), abs(x)), square = t * t;
  const Float tail = polynomial(square, 0.00297553698f, -0.0165850837f, 0.0435600914f, -0.0758115426f, 0.106792226f,
                                -0.142142847f, 0.199941471f, -0.333331674f);
  const Float angle = fma(t * square, tail, t);
  return with_sign_of(x, select(steep, half_pi_minus(angle), angle));
}

ARMNN_INLINE Float sinh(Float x) {
  const Float growth = exp_minus_one(at_most(abs(x), 10.0f));
  return with_sign_of(x, select(abs(x) < 10.0f, (growth + growth / (growth + 1.0f)) * 0.5f, exp(abs(x), -1)));
}

ARMNN_INLINE Float cosh(Float x) {
  const Float half = exp(abs(x), -1);
  return half + 0.25f / half;
}

// log1p(argument), which for a large t is log(2t): there the argument would overflow.
ARMNN_INLINE Float inverse_hyperbolic(Float t, Float argument) {
  const Mask large = 0x1p26f < t;
  return log1p(select(large, t, argument)) + select(large, 0.693147182f, 0.0f);
}

ARMNN_INLINE Float asinh(Float x) {
  const Float t = abs(x);
  return with_sign_of(x, inverse_hyperbolic(t, fma(t, t / (1.0f + sqrt(fma(t, t, 1.0f))), t)));
}

ARMNN_INLINE Float acosh(Float x) {
  const Float t = x - 1.0f;
  return select(x < 1.0f, not_a_number, inverse_hyperbolic(x, t + sqrt(fma(t, t, t + t))));
}

ARMNN_INLINE Float atanh(Float x) {
  const Float t = abs(x);
  return with_sign_of(x, log1p((t + t) / (1.0f - t)) * 0.5f);
}

}  // namespace armnn_py::ARMNN_ISA
