// A QuantizedConvolution of float32, which it quantises as it runs.
#pragma once

#include "operators/elementwise/dynamic_quantize.hpp"
#include "operators/products/quantized_convolution.hpp"

namespace armnn_py {

// Inputs: the floats, and the weights as PackByteWeights takes them.
// Output: the int32 sums, or with scales `activation(float(sum) * (the input's scale * scale) + bias)`.
struct DynamicConvolutionSpec {
  using Operator = class DynamicConvolution;
  ConvolutionGeometry geometry;
  ByteOperands operands;
  Size width_multiple;
  Table<float> scales, biases;  // each for every output channel, or empty
  Activation activation;
  ARMNN_FIELDS(DynamicConvolutionSpec, geometry, operands, width_multiple, scales, biases, activation);
};

class DynamicConvolution final : public QuantizedConvolution {
 public:
  DynamicConvolution(const Target& target, const DynamicConvolutionSpec& spec);
  Failure run(const Call& call) const override;

 private:
  void finish(const Call& call, const ByteProduct& product, Size column) const override;

  const DynamicKernels& kernels_;
  const DynamicQuantize quantize_;
  const Activation activation_;
  // For all columns, and a vector beyond.
  std::vector<float> scales_, biases_;
  Scratch<std::byte> bytes_, quantize_scratch_;
  Scratch<float> factors_;
};

}  // namespace armnn_py
