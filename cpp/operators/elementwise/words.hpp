// The operators on quantised int16 that compute each element on its own.
#pragma once

#include "kernels/quantized/words.hpp"
#include "operators/core/pairwise.hpp"
#include "operators/core/rescaling.hpp"

namespace armnn_py {

// Outputs: the high bytes, and the low ones.
struct SplitWordsSpec {
  Size count;
  ARMNN_FIELDS(SplitWordsSpec, count);
};
OperatorPointer make_operator(const Target& target, const SplitWordsSpec& spec);

// From rows of sums to words. Inputs: a float64 bias for each channel, then the `parts` of WordSums, or for 0 parts the
// float64 sums. `divisor` is as in RescaleSpec.
struct RescaleWordsSpec {
  Size rows, channels, divisor;
  int parts;
  Rescaling rescaling;  // for each channel, or one for all
  ARMNN_FIELDS(RescaleWordsSpec, rows, channels, divisor, parts, rescaling);
};
OperatorPointer make_operator(const Target& target, RescaleWordsSpec spec);

// Inputs: bytes or words, and a table with an entry of 1, 2 or 4 bytes for each, read as unsigned.
struct LookUpWordsSpec {
  Size count;
  int input_bytes, entry_bytes;
  ARMNN_FIELDS(LookUpWordsSpec, count, input_bytes, entry_bytes);
};
OperatorPointer make_operator(const Target& target, const LookUpWordsSpec& spec);

// A sum or difference, or without `terms` a product. It may work in place.
struct CombineWordsSpec {
  Broadcast broadcast;
  std::optional<WordTerms> terms;
  WordFactor to_output;
  ByteRange range;
  ARMNN_FIELDS(CombineWordsSpec, broadcast, terms, to_output, range);
};
OperatorPointer make_operator(const Target& target, const CombineWordsSpec& spec);

// TFLite's quotient in fixed point. One by zero saturates. It may work in place.
struct DivideWordsSpec {
  Broadcast broadcast;
  int left_offset, right_offset;
  Rescaling rescaling;  // of one channel
  ARMNN_FIELDS(DivideWordsSpec, broadcast, left_offset, right_offset, rescaling);
};
OperatorPointer make_operator(const Target& target, const DivideWordsSpec& spec);

}  // namespace armnn_py
