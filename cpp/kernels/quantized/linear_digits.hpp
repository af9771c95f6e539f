// A LinearGuess in 16-bit lanes, for NEON, whose products of bytes are four times as quick as those of 32 bits.
#pragma once

#include "kernels/quantized/elementwise.hpp"
#include "simd/bytes.hpp"

namespace armnn_py::neon {
namespace {

// The factors are three digits of 7 bits each. The sum of one digit's products is carried into that of the next.
class LinearDigits {
 public:
  static constexpr int digit_bits = 7;

  static ARMNN_INLINE bool can_hold(const LinearGuess& guess) {
    const auto size = [](Size x) { return larger(x, -x); };
    const bool is_fine = guess.shift >= 2 * digit_bits && guess.shift <= 3 * digit_bits;
    return is_fine && size(guess.left) + size(guess.right) <= 1 << 21 &&
           size(start_of(guess)) < (1 << 29) - (1 << 14) && larger(guess.left, guess.right) < 127 << 14 &&
           guess.margin >= 0 && guess.margin < 1 << guess.shift;
  }

  ARMNN_INLINE explicit LinearDigits(const LinearGuess& guess)
      : flip_(repeated(guess.inputs_are_signed ? 0 : 128)),
        fraction_(vdupq_n_u16(std::uint16_t((1 << (guess.shift - digit_bits)) - 1))),
        shift_(vdupq_n_s16(short(2 * digit_bits - guess.shift))),
        margin_((guess.margin + 127) >> digit_bits) {
    Size left = guess.left, right = guess.right, start = start_of(guess);
    ARMNN_UNROLL
    for (int i = 0; i < 3; ++i) {
      left_[i] = vdupq_n_s8(std::int8_t(i < 2 ? take(left, digit_bits) : left));
      right_[i] = vdupq_n_s8(std::int8_t(i < 2 ? take(right, digit_bits) : right));
    }
    low_start_ = vdupq_n_s16(short(take(start, 2 * digit_bits))), high_start_ = vdupq_n_s16(short(start));
  }

  // False if a result is too near a tie to tell.
  ARMNN_INLINE bool operator()(Bytes left, Bytes right, int offset, Bytes& saturated) const {
    const auto a = int8x16_t(left ^ flip_), b = int8x16_t(right ^ flip_);
    int16x8_t steps[2];
    uint16x8_t fractions[2];
    ARMNN_UNROLL
    for (int half = 0; half < 2; ++half) {
      const auto products = [&](int i) {
        return half ? vmlal_high_s8(vmull_high_s8(a, left_[i]), b, right_[i])
                    : vmlal_s8(vmull_s8(vget_low_s8(a), vget_low_s8(left_[i])), vget_low_s8(b), vget_low_s8(right_[i]));
      };
      const int16x8_t middle = vsraq_n_s16(products(1), vaddq_s16(products(0), low_start_), digit_bits);
      const int16x8_t high = vqaddq_s16(vsraq_n_s16(products(2), middle, digit_bits), high_start_);
      fractions[half] = vandq_u16(uint16x8_t(vsliq_n_s16(middle, high, digit_bits)), fraction_);
      steps[half] = vqaddq_s16(vshlq_s16(high, shift_), vdupq_n_s16(short(offset)));
    }
    saturated = Bytes(vqmovn_high_s16(vqmovn_s16(steps[0]), steps[1]));
    return vminvq_u16(vminq_u16(fractions[0], fractions[1])) >= margin_;
  }

 private:
  // For signed inputs.
  static ARMNN_INLINE Size start_of(const LinearGuess& guess) {
    return guess.start + (guess.inputs_are_signed ? 0 : 128 * (Size(guess.left) + guess.right));
  }
  // Removes the lowest digit, which is as often negative as positive.
  static ARMNN_INLINE Size take(Size& number, int bits) {
    const Size rest = (number + (1 << (bits - 1))) >> bits, digit = number - rest * (1 << bits);
    number = rest;
    return digit;
  }

  Bytes flip_;
  uint16x8_t fraction_;
  int16x8_t shift_;
  int margin_;
  int8x16_t left_[3], right_[3];
  int16x8_t low_start_, high_start_;
};

}  // namespace
}  // namespace armnn_py::neon
