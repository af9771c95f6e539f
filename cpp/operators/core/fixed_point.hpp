// The fixed-point arithmetic of TFLite's reference kernels, on single numbers with room to spare.
#pragma once

#include <algorithm>
#include <bit>

#include "simd/types.hpp"

namespace armnn_py::fixed_point {

inline constexpr Size one = INT32_MAX, root_of_half = 1518500250;

inline int bit_count(Size x) { return int(std::bit_width(std::uint64_t(x))); }
inline Size saturated(Size x) { return std::clamp<Size>(x, INT32_MIN, INT32_MAX); }

// a * b / 2^31, with ties rounded up.
inline Size high_product(Size a, Size b) { return (a * b + (1 << 30)) >> 31; }

// x / 2^count, with ties rounded away from zero.
inline Size shifted_right(Size x, int count) {
  const Size half = Size(1) << count >> 1;
  return x < 0 ? -((half - x) >> count) : (half + x) >> count;
}

// The factor mantissa * 2^(exponent - 31).
struct Multiplier {
  Size mantissa;
  int exponent;

  // With 15 bits of fraction, as TFLite has it for 64-bit sums.
  Size short_mantissa() const { return std::min<Size>((mantissa + (1 << 15)) >> 16, INT16_MAX); }

  // Rounds twice. What the shift to the left takes beyond 32 bits saturates.
  Size times(Size x) const {
    if (exponent > 0) x = saturated(saturated(x) << exponent);
    // In two parts, since a sum beyond 32 bits has no product within 64.
    return shifted_right((x >> 31) * mantissa + high_product(x & one, mantissa), std::max(-exponent, 0));
  }
};

// 1 / (2 * half) with 31 bits of fraction, for a half from 0.5 to 1: Newton's iteration, from 48/17 - 32/17 * half.
inline Size inverse(Size half) {
  Size y = 1515870810 + high_product(half, -1010580540);
  for (int round = 0; round < 3; ++round) y += 4 * high_product(y, (1 << 29) - high_product(half, y));
  return std::min(2 * y, one);
}

// ln(x) with 26 bits of fraction, for x from 1 with 19: a power of the root of 2, and a rational function of the rest.
inline Size logarithm(Size x) {
  constexpr Size fourth_root_of_half = 1805811301, quarter = 1 << 23;
  const Size halvings = std::max(bit_count(x) - 31, 0);
  x >>= halvings;
  const Size length = bit_count(x), lower_length = bit_count(high_product(x, root_of_half));
  const Size rest = std::min({high_product(x << (31 - length), root_of_half) << 1, x << (31 - lower_length), one});
  const Size power =
      std::max(((length - 20) << 25) + quarter, ((lower_length - 19) << 25) - quarter) + (halvings << 25);
  const Size mean = (rest + fourth_root_of_half + 1) >> 1, gap = 2 * (rest - fourth_root_of_half);
  const Size square = high_product(gap, gap);
  const Size above = high_product(gap, rest) + high_product(high_product(gap, square), 117049297);
  const Size below =
      high_product(mean, 1057819769 + gap + high_product(square, 127690142)) + high_product(gap, 638450708);
  return 2 * (high_product(power, 1488522236) + high_product(shifted_right(above, 6), inverse((below + one + 1) >> 1)));
}

// 1 / sqrt(x) for whole x, by Newton's iteration with 28 bits of fraction on x brought to 28 or 29 bits.
inline Multiplier inverse_root(Size x) {
  if (x <= 1) return {one, 0};
  const int pairs = (bit_count(x) - 28) >> 1, shift = 11 + pairs;
  const Size half = shifted_right(pairs < 0 ? x << (-1 - 2 * pairs) : x >> (1 + 2 * pairs), 1);
  Size y = 1 << 28;
  for (int round = 0; round < 5; ++round) {
    y = (high_product(3 << 27, y) - high_product(half, high_product(high_product(y, y), y) << 6)) << 3;
  }
  return {high_product(y, root_of_half) << std::max(-shift, 0), -std::max(shift, 0)};
}

}  // namespace armnn_py::fixed_point
