// The quantised operators that compute each element on its own.
#pragma once

#include "kernels/quantized/elementwise.hpp"
#include "operators/core/pairwise.hpp"
#include "operators/core/rescaling.hpp"

namespace armnn_py {

// These two go between float32 and bytes of one scale.
struct QuantizeBytesSpec {
  Size count;
  float scale;
  bool ties_away;
  ByteRange range;
  ARMNN_FIELDS(QuantizeBytesSpec, count, scale, ties_away, range);
};
OperatorPointer make_operator(const Target& target, const QuantizeBytesSpec& spec);

struct DequantizeBytesSpec {
  Size count;
  float scale;
  ByteEncoding stored;
  ARMNN_FIELDS(DequantizeBytesSpec, count, scale, stored);
};
OperatorPointer make_operator(const Target& target, const DequantizeBytesSpec& spec);

// Inputs: the bytes, and a table of 256. It may work in place.
struct LookUpSpec {
  Size count;
  ARMNN_FIELDS(LookUpSpec, count);
};
OperatorPointer make_operator(const Target& target, const LookUpSpec& spec);

// Inputs: the two operands, and a table of 256 × 256. It may work in place.
struct LookUpPairsSpec {
  Broadcast broadcast;
  std::optional<LinearGuess> guess;
  ARMNN_FIELDS(LookUpPairsSpec, broadcast, guess);
};
OperatorPointer make_operator(const Target& target, const LookUpPairsSpec& spec);

// Inputs: the two operands. It may work in place.
struct MultiplyPairsSpec {
  Broadcast broadcast;
  ByteEncoding left, right;
  Rescaling rescaling;  // of one channel
  ARMNN_FIELDS(MultiplyPairsSpec, broadcast, left, right, rescaling);
};
OperatorPointer make_operator(const Target& target, const MultiplyPairsSpec& spec);

// From rows of int32 sums to bytes. `divisor` makes a mean: see Rescaling::divide_by.
struct RescaleSpec {
  Size rows, divisor;
  Rescaling rescaling;
  ARMNN_FIELDS(RescaleSpec, rows, divisor, rescaling);
};
OperatorPointer make_operator(const Target& target, RescaleSpec spec);

}  // namespace armnn_py
