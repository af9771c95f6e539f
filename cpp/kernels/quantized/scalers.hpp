// The two stages between int32 sums and stored bytes.
#pragma once

#include "kernels/quantized/rescaling.hpp"
#include "simd/bytes.hpp"

namespace armnn_py::ARMNN_ISA {

// A scaler turns a column of sums into steps of the output, for one vector of channels. `is_careful` says which form of
// `scaled` it needs, so that a caller asks once for many sums.
struct NoScaler {
  NoScaler() = default;
  ARMNN_INLINE NoScaler(const ChannelScales&, Size) {}
};

struct FixedPointScaler {
  FixedPoint multiplier;
  bool is_careful;  // of results below zero

  FixedPointScaler() = default;
  ARMNN_INLINE FixedPointScaler(const ChannelScales& scales, Size channel)
      : multiplier(load(scales.mantissas + channel), load(scales.shifts + channel)),
        is_careful(scales.range.low < scales.range.offset) {}

  template <bool Careful>
  ARMNN_INLINE Int scaled(Int sum) const {
    return multiplier.times<Careful>(sum);
  }
};

// Rounds all that is not NaN, and holds it within what any byte is from any offset.
ARMNN_INLINE Int whole_steps(Float steps, bool ties_away) {
  steps = at_most(at_least(steps, -512.0f), 512.0f);
  if (ties_away) steps = trunc(steps + with_sign_of(steps, 0x1.fffffep-2f));
  // Floats of this size are whole numbers, so adding it rounds, and leaves the result in the low bits.
  const Float whole = 0x1.8p23f;
  return bits(steps + whole) - bits(whole);
}

struct FloatScaler {
  Float factors;
  bool is_careful;  // to round ties away from zero

  FloatScaler() = default;
  ARMNN_INLINE FloatScaler(const ChannelScales& scales, Size channel)
      : factors(load(scales.factors + channel)), is_careful(scales.arithmetic == Arithmetic::ties_away) {}

  template <bool Careful>
  ARMNN_INLINE Int scaled(Int sum) const {
    return whole_steps(to_float(sum) * factors, Careful);
  }
};

// The vector layer has no 64-bit lanes, so this one uses the compiler's vector types.
struct DoubleScaler {
  using Ints = std::int32_t __attribute__((vector_size(4 * width)));
  using Longs = std::int64_t __attribute__((vector_size(8 * width)));
  using Doubles = double __attribute__((vector_size(8 * width)));

  static constexpr bool is_careful = true;
  const double* factors;
  Int limits;

  DoubleScaler() = default;
  // A product must fit 32 bits. With a factor of 1 or more, so small a sum saturates too.
  ARMNN_INLINE DoubleScaler(const ChannelScales& scales, Size channel)
      : factors(scales.exact_factors + channel),
        limits(select(load(scales.factors + channel) < 1.0f, Int(INT32_MAX), Int(1 << 16))) {}

  template <bool>
  ARMNN_INLINE Int scaled(Int sum) const {
    constexpr auto just_below_half = __builtin_bit_cast(std::int64_t, 0x1.fffffffffffffp-2);
    Doubles by;
    __builtin_memcpy(&by, factors, sizeof by);
    const Int held = max(min(sum, limits), limits ^ -1);
    const Doubles product = __builtin_convertvector(__builtin_bit_cast(Ints, held), Doubles) * by;
    const Doubles half = Doubles((Longs(product) & INT64_MIN) | just_below_half);
    return __builtin_bit_cast(Int, __builtin_convertvector(product + half, Ints));
  }
};

// Calls body(scale), where scale(scaler, sum) is the form of `scaled` that scalers like this one need.
template <class Scaler, class Body>
ARMNN_INLINE void with_scaling(const Scaler& like, Body body) {
  if (like.is_careful) return body([](const Scaler& scaler, Int sum) { return scaler.template scaled<true>(sum); });
  body([](const Scaler& scaler, Int sum) { return scaler.template scaled<false>(sum); });
}

// Makes stored bytes of results in steps. Unsigned ones are clamped as signed bytes, 128 lower.
struct Narrowing {
  int offset;
  Bytes low, high, flip;
  bool is_plain;  // `stored` changes nothing

  ARMNN_INLINE explicit Narrowing(const ByteRange& range) {
    const int lowered = range.is_signed ? 0 : 128;
    offset = range.offset - lowered;
    low = repeated(range.low - lowered), high = repeated(range.high - lowered), flip = repeated(lowered);
    is_plain = range.is_signed && range.low == -128 && range.high == 127;
  }
  ARMNN_INLINE Bytes saturated(Int a, Int b, Int c, Int d) const { return narrow(a, b, c, d, offset); }
  ARMNN_INLINE Bytes stored(Bytes a) const { return min(max(a, low), high) ^ flip; }
  ARMNN_INLINE Bytes operator()(Int a, Int b, Int c, Int d) const { return stored(saturated(a, b, c, d)); }
};

}  // namespace armnn_py::ARMNN_ISA
