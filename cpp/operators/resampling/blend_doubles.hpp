// Resamples the middle axis of a float64 tensor of shape (lines, size, block), with weights of all their digits.
#pragma once

#include "operators/resampling/axis_filter.hpp"

namespace armnn_py {

OperatorPointer blend_doubles(const Target& target, const AxisFilter& filter, Size lines, Size block);

}  // namespace armnn_py
