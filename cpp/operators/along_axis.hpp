// Operators that work along one axis of one float32 input. Threads share out whole lines.
#pragma once

#include <memory>

#include "kernels/along_axis.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// A tensor of shape (outer, length, inner), with the axis in the middle.
struct AxisView {
  Size outer, length, inner;
};

using OperatorPointer = std::shared_ptr<Operator>;

// The output has shape (outer, inner): float32 values, or int64 indices.
OperatorPointer reduce(const Target& target, AxisView view, Reduction reduction);
OperatorPointer find_extreme(const Target& target, AxisView view, bool largest, bool last);

// The output is like the input, and may be it.
OperatorPointer softmax(const Target& target, AxisView view, float beta, bool logarithm);
OperatorPointer lp_normalize(const Target& target, AxisView view, Reduction norm, float eps);
OperatorPointer cumulative_sum(const Target& target, AxisView view, bool exclusive, bool reverse);

// The output is like the input, and apart from it. The mean square is over `size` elements.
OperatorPointer local_response(const Target& target, AxisView view, Size size, double alpha, float beta, float bias);

}  // namespace armnn_py
