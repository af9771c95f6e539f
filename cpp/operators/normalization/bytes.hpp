// TFLite's softmax and L2 normalisation of bytes, in fixed point. They may work in place.
#pragma once

#include "operators/reductions/along_axis.hpp"

namespace armnn_py {

// The output is in steps of 1/256 from the lowest byte, or the logarithm in steps of 1/16 down from the highest.
struct SoftmaxBytesSpec {
  AxisView view;
  bool input_is_signed, output_is_signed;
  // With 31 bits of fraction, for each of the 256 distances from a line's maximum.
  Table<std::int32_t> exponentials;
  // Their exponents with 26 bits of fraction, for the logarithm. Else empty.
  Table<std::int32_t> exponents;
  // The probabilities are int16 instead, in steps of 2^-16 from the lowest.
  bool gives_words;
  ARMNN_FIELDS(SoftmaxBytesSpec, view, input_is_signed, output_is_signed, exponentials, exponents, gives_words);
};
OperatorPointer make_operator(const Target& target, const SoftmaxBytesSpec& spec);

// The output is in steps of 1/128 from the middle byte.
struct NormalizeBytesSpec {
  AxisView view;
  bool input_is_signed, output_is_signed;
  int input_offset;
  ARMNN_FIELDS(NormalizeBytesSpec, view, input_is_signed, output_is_signed, input_offset);
};
OperatorPointer make_operator(const Target& target, const NormalizeBytesSpec& spec);

}  // namespace armnn_py
