// TFLite's product of quantised values along an axis, which it rescales after each of its terms.
#pragma once

#include "kernels/quantized/rescaling.hpp"
#include "operators/reductions/along_axis.hpp"

namespace armnn_py {

// The input and the output are int16.
struct QuantizedProductSpec {
  AxisView view;
  int input_offset;
  double input_scale, output_scale;
  ByteRange range;
  ARMNN_FIELDS(QuantizedProductSpec, view, input_offset, input_scale, output_scale, range);
};
OperatorPointer make_operator(const Target& target, const QuantizedProductSpec& spec);

}  // namespace armnn_py
