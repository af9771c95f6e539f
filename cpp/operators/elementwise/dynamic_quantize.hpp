// Quantises float32 to uint8 by the range of all its elements, as ONNX's DynamicQuantizeLinear does.
#pragma once

#include "kernels/quantized/dynamic.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// Outputs: the bytes, their scale (float32) and their offset (uint8).
struct DynamicQuantizeSpec {
  using Operator = class DynamicQuantize;
  Size count;
  ARMNN_FIELDS(DynamicQuantizeSpec, count);
};

class DynamicQuantize final : public Operator {
 public:
  DynamicQuantize(const Target& target, const DynamicQuantizeSpec& spec);
  Failure run(const Call& call) const override;

 private:
  const DynamicKernels& kernels_;
  Size count_, share_;
  int threads_;
  Scratch<ValueRange> ranges_;
};

}  // namespace armnn_py
