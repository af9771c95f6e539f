// Elementwise functions of two operands.
#pragma once

#include "kernels/activation.hpp"

namespace armnn_py {

enum class BinaryOperation { add, sub, mul, div, minimum, maximum, squared_difference };

struct BinaryOperand {
  const float* data;
  Size row_stride;
  Size step;  // 1, or 0 to repeat one element along the row
};

// The output is dense.
struct BinaryBlock {
  BinaryOperand left, right;
  float* output;
  Size rows, length;
};

struct BinaryKernels {
  void (*combine)(BinaryOperation, const Activation&, const BinaryBlock&);
};

}  // namespace armnn_py
