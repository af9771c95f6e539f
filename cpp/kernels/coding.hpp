// The types of up to 8 bits that only store numbers. Each element has a byte, and lies in its low bits.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

// A `floating` code is a sign, an exponent and a fraction. A `power` is the exponent of a float32 alone.
ARMNN_ENUM(CodeKind, unsigned_integer, signed_integer, floating, power);

struct Coding {
  CodeKind kind;
  int bits, fraction_bits, bias;
  // Codes without their sign: of the largest number, of what lies beyond it, and of infinity, or else 0.
  int largest, overflow, infinity;
  int nan;                 // the code that NaN becomes
  bool has_negative_zero;  // else that code is NaN
  int increment;           // rounds a power: it is added to the 23 bits of fraction before they are dropped
  ARMNN_FIELDS(Coding, kind, bits, fraction_bits, bias, largest, overflow, infinity, nan, has_negative_zero, increment);
};

}  // namespace armnn_py
