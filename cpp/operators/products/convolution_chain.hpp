// Pointwise and depthwise layers in a row, which go through a picture a few rows at a time. So the tensors between
// them never leave the cache. Each output has the bits of the layers run one by one.
#pragma once

#include "operators/products/convolution.hpp"

namespace armnn_py {

// It is depthwise if it has several groups. Its rows are padded with zeros, if at all.
struct ChainedConvolution {
  ConvolutionGeometry geometry;
  Epilogue epilogue;
  bool has_slopes;  // as in MatMulSpec
  ARMNN_FIELDS(ChainedConvolution, geometry, epilogue, has_slopes);
};

// Inputs: the data; then for each layer its packed weights, its bias, and any residual and slopes.
struct ConvolutionChainSpec {
  std::vector<ChainedConvolution> layers;
  ARMNN_FIELDS(ConvolutionChainSpec, layers);
};
OperatorPointer make_operator(const Target& target, const ConvolutionChainSpec& spec);

}  // namespace armnn_py
