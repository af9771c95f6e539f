// Resamples any axes of a row-major tensor. The sizes decide what runs: a copy if no axis changes, a Remap for forward
// nearest, and else passes of Blend.
#pragma once

#include "operators/resampling/axis_filter.hpp"

namespace armnn_py {

struct ResampleSpec {
  ElementType input_type, output_type;
  std::vector<ResampledAxis> axes;  // all that the tensor has
  ResamplingRule rule;
  bool requantizes;  // stored values mean something else in the output
  SampleScaling scaling;
  Table<std::uint8_t> fill;  // the bytes of the element that lies outside a crop
  ARMNN_FIELDS(ResampleSpec, input_type, output_type, axes, rule, requantizes, scaling, fill);
};
OperatorPointer make_operator(const Target& target, const ResampleSpec& spec);

}  // namespace armnn_py
