// Operators that work along one axis of one float32 input. Threads share out whole lines.
#pragma once

#include "kernels/along_axis.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// A tensor of shape (outer, length, inner), with the axis in the middle.
struct AxisView {
  Size outer, length, inner;
  ARMNN_FIELDS(AxisView, outer, length, inner);
};

// The output of these two has shape (outer, inner): float32 values, or int64 indices.
struct ReduceSpec {
  AxisView view;
  Reduction reduction;
  ARMNN_FIELDS(ReduceSpec, view, reduction);
};
OperatorPointer make_operator(const Target& target, const ReduceSpec& spec);

struct FindExtremeSpec {
  AxisView view;
  bool largest, last;
  ARMNN_FIELDS(FindExtremeSpec, view, largest, last);
};
OperatorPointer make_operator(const Target& target, const FindExtremeSpec& spec);

// The output of these three is like the input, and may be it.
struct SoftmaxSpec {
  AxisView view;
  float beta;
  bool logarithm;
  ARMNN_FIELDS(SoftmaxSpec, view, beta, logarithm);
};
OperatorPointer make_operator(const Target& target, const SoftmaxSpec& spec);

struct LpNormalizeSpec {
  AxisView view;
  Reduction norm;
  float eps;
  ARMNN_FIELDS(LpNormalizeSpec, view, norm, eps);
};
OperatorPointer make_operator(const Target& target, const LpNormalizeSpec& spec);

struct CumulativeSumSpec {
  AxisView view;
  bool exclusive, reverse;
  ARMNN_FIELDS(CumulativeSumSpec, view, exclusive, reverse);
};
OperatorPointer make_operator(const Target& target, const CumulativeSumSpec& spec);

// The output is like the input, and apart from it. The mean square is over `size` elements.
struct LocalResponseSpec {
  AxisView view;
  Size size;
  double alpha;
  float beta, bias;
  ARMNN_FIELDS(LocalResponseSpec, view, size, alpha, beta, bias);
};
OperatorPointer make_operator(const Target& target, const LocalResponseSpec& spec);

}  // namespace armnn_py
