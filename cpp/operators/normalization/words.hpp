// TFLite's softmax of quantised int16.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// Inputs: the rows, and the two tables of WordKernels::softmax. The output is in steps of 2^-15, and may be the input.
struct SoftmaxWordsSpec {
  Size rows, length;
  ARMNN_FIELDS(SoftmaxWordsSpec, rows, length);
};
OperatorPointer make_operator(const Target& target, const SoftmaxWordsSpec& spec);

}  // namespace armnn_py
