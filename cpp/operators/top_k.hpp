// The k largest or smallest values of each line, in order. Outputs: the values, and their int64 indices.
//
// NaN is above every number, the two zeros are equal, and of equal values the earlier comes first.
#pragma once

#include "operators/along_axis.hpp"

namespace armnn_py {

// `kind` is NumPy's letter: 'f' for float32, or 'i' or 'u' for integers of any size.
OperatorPointer top_k(const Target& target, AxisView view, char kind, Size element_bytes, Size k, bool largest);

}  // namespace armnn_py
