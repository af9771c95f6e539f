// A batch of products of row-major matrices, in float64 or in integers of 32 or 64 bits, which wrap around.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

struct PlainMatMulSpec {
  ElementType type;
  // The strides over `batch_shape` count matrices, and are 0 where a side is broadcast.
  Sizes batch_shape, left_strides, right_strides;
  Size rows, depth, columns;
  ARMNN_FIELDS(PlainMatMulSpec, type, batch_shape, left_strides, right_strides, rows, depth, columns);
};
OperatorPointer make_operator(const Target& target, const PlainMatMulSpec& spec);

}  // namespace armnn_py
