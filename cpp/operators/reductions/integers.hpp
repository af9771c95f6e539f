// As in along_axis.hpp, for integers of any size. Sums and products wrap around. A bool is any byte, and counts as 0
// or 1.
#pragma once

#include "operators/reductions/along_axis.hpp"

namespace armnn_py {

// A mean is exact, and rounded towards zero. There is no L2 and no logarithm.
struct ReduceIntegersSpec {
  AxisView view;
  ElementType type;
  Reduction reduction;
  ARMNN_FIELDS(ReduceIntegersSpec, view, type, reduction);
};
OperatorPointer make_operator(const Target& target, const ReduceIntegersSpec& spec);

struct FindIntegerExtremeSpec {
  AxisView view;
  ElementType type;
  bool largest, last;
  ARMNN_FIELDS(FindIntegerExtremeSpec, view, type, largest, last);
};
OperatorPointer make_operator(const Target& target, const FindIntegerExtremeSpec& spec);

// It may work in place.
struct CumulativeIntegerSumSpec {
  AxisView view;
  ElementType type;
  bool exclusive, reverse;
  ARMNN_FIELDS(CumulativeIntegerSumSpec, view, type, exclusive, reverse);
};
OperatorPointer make_operator(const Target& target, const CumulativeIntegerSumSpec& spec);

}  // namespace armnn_py
