// Between vectors of codes and of the floats that they stand for.
#pragma once

#include "kernels/coding.hpp"
#include "simd/math.hpp"

namespace armnn_py::ARMNN_ISA::codes {

ARMNN_INLINE Float two_to_the(int exponent) { return from_bits(Int((127 + exponent) << 23)); }

ARMNN_INLINE Float decode_integer(const Coding& coding, Int code) {
  const Int sign = coding.kind == CodeKind::signed_integer ? 1 << (coding.bits - 1) : 0;
  return to_float(((code & ((1 << coding.bits) - 1)) ^ sign) - sign);
}

// Rounds towards zero. What is then out of range gives 0.
ARMNN_INLINE Int encode_integer(const Coding& coding, Float x) {
  const Int whole = truncate_to_int(x), code = whole & ((1 << coding.bits) - 1);
  return select(decode_integer(coding, code) == to_float(whole), code, Int(0));
}

ARMNN_INLINE Float decode_float(const Coding& coding, Int code) {
  const int sign = 1 << (coding.bits - 1), fraction = coding.fraction_bits;
  const Int magnitude = code & (sign - 1);
  const Float denormal = to_float(magnitude) * two_to_the(1 - coding.bias - fraction);
  const Float normal = from_bits((magnitude << (23 - fraction)) + ((127 - coding.bias) << 23));
  const Float special = select(magnitude == coding.infinity, __builtin_inff(), not_a_number);
  const Float value =
      select(Int(coding.largest) < magnitude, special, select(magnitude < (1 << fraction), denormal, normal));
  const Float result = with_sign_of(from_bits(code << (32 - coding.bits)), value);
  return coding.has_negative_zero ? result : select(code == sign, not_a_number, result);
}

// Rounds to nearest, ties to even.
ARMNN_INLINE Int encode_float(const Coding& coding, Float x) {
  const int dropped = 23 - coding.fraction_bits;
  const Float size = at_most(abs(x), 0x1p64f);
  const Int rebased = bits(size) - ((127 - coding.bias) << 23);
  const Int normal = (rebased + ((1 << (dropped - 1)) - 1) + (rebased >> dropped & 1)) >> dropped;
  const Int denormal = round_to_int(size * two_to_the(coding.bias - 1 + coding.fraction_bits));
  const Int rounded = select(size < two_to_the(1 - coding.bias), denormal, normal);
  const Int magnitude = select(Int(coding.largest) < rounded, Int(coding.overflow), rounded);
  const Int code = magnitude | (bits(x) >> 31 & (1 << (coding.bits - 1)));
  return select(is_nan(x), Int(coding.nan), coding.has_negative_zero ? code : select(magnitude == 0, magnitude, code));
}

ARMNN_INLINE Float decode_power(Int code) {
  return select(code == 255, not_a_number, select(code == 0, 0x1p-127f, from_bits(code << 23)));
}

// The sign is ignored. What is out of range at either end saturates, or else is NaN.
ARMNN_INLINE Int encode_power(const Coding& coding, Float x) {
  const Float size = abs(x), held = at_least(at_most(size, 0x1p127f), 0x1p-127f);
  // The lowest power is a denormal float, whose fraction starts one bit later.
  const Int word = select(held < 0x1p-126f, (bits(held) << 1) - (1 << 23), bits(held));
  const Mask fits = coding.overflow == coding.largest ? ~is_nan(size) : size == held;
  return select(fits, (word + coding.increment) >> 23, Int(coding.nan));
}

}  // namespace armnn_py::ARMNN_ISA::codes
