// As in along_axis.hpp, for float64 and for integers of any size: each line is taken in order. Sums and products of
// integers wrap around. A bool is any byte, and counts as 0 or 1.
#pragma once

#include "operators/reductions/along_axis.hpp"

namespace armnn_py {

// The mean and L2 of integers are exact, and rounded towards zero. There is no logarithm.
struct PlainReduceSpec {
  AxisView view;
  ElementType type;
  Reduction reduction;
  ARMNN_FIELDS(PlainReduceSpec, view, type, reduction);
};
OperatorPointer make_operator(const Target& target, const PlainReduceSpec& spec);

struct PlainFindExtremeSpec {
  AxisView view;
  ElementType type;
  bool largest, last;
  ARMNN_FIELDS(PlainFindExtremeSpec, view, type, largest, last);
};
OperatorPointer make_operator(const Target& target, const PlainFindExtremeSpec& spec);

// Running sums, or products. It may work in place.
struct PlainAccumulateSpec {
  AxisView view;
  ElementType type;
  bool exclusive, reverse, multiplies;
  ARMNN_FIELDS(PlainAccumulateSpec, view, type, exclusive, reverse, multiplies);
};
OperatorPointer make_operator(const Target& target, const PlainAccumulateSpec& spec);

}  // namespace armnn_py
