// The k largest or smallest values of each line, in order. Outputs: the values, and their int64 indices.
//
// NaN is above every number, the two zeros are equal, and of equal values the earlier comes first.
#pragma once

#include "operators/reductions/along_axis.hpp"

namespace armnn_py {

struct TopKSpec {
  AxisView view;
  ElementType type;  // float32, float64, or integers of any size
  Size k;
  bool largest;
  ARMNN_FIELDS(TopKSpec, view, type, k, largest);
};
OperatorPointer make_operator(const Target& target, const TopKSpec& spec);

}  // namespace armnn_py
