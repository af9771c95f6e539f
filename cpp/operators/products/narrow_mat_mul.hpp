// A matrix product with narrow weights. Inputs: the dense left matrix, the weights, then any bias and residual.
#pragma once

#include "operators/products/narrow_weights.hpp"

namespace armnn_py {

struct NarrowMatMulSpec {
  NarrowWeights weights;
  Size rows;
  bool quantizes_input;  // as in kernels/quantized/block_product.hpp
  bool has_bias, has_residual, is_gated;
  Activation activation;
  ARMNN_FIELDS(NarrowMatMulSpec, weights, rows, quantizes_input, has_bias, has_residual, is_gated, activation);
};

OperatorPointer make_operator(const Target& target, const NarrowMatMulSpec& spec);

}  // namespace armnn_py
