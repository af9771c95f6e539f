// TFLite's softmax in fixed point, in steps of 1/256 from the lowest byte.
#pragma once

#include "operators/reductions/along_axis.hpp"

namespace armnn_py {

struct SoftmaxBytesSpec {
  AxisView view;
  bool input_is_signed, output_is_signed;
  // With 31 bits of fraction, for each of the 256 distances from a line's maximum.
  Table<std::int32_t> exponentials;
  ARMNN_FIELDS(SoftmaxBytesSpec, view, input_is_signed, output_is_signed, exponentials);
};
OperatorPointer make_operator(const Target& target, const SoftmaxBytesSpec& spec);

}  // namespace armnn_py
