#pragma once

#include "kernels/quantized/rescaling.hpp"
#include "simd/bytes.hpp"

namespace armnn_py::ARMNN_ISA {

// Makes stored bytes of results in steps. Unsigned ones are clamped as signed bytes, 128 lower.
struct Narrowing {
  int offset;
  Bytes low, high, flip;

  ARMNN_INLINE explicit Narrowing(const ByteRange& range) {
    const int lowered = range.is_signed ? 0 : 128;
    offset = range.offset - lowered;
    low = repeated(range.low - lowered), high = repeated(range.high - lowered), flip = repeated(lowered);
  }
  ARMNN_INLINE Bytes operator()(Int a, Int b, Int c, Int d) const {
    return min(max(narrow(a, b, c, d, offset), low), high) ^ flip;
  }
};

}  // namespace armnn_py::ARMNN_ISA
