// Looks up the weights of some outputs of a product, in float32. Inputs: int64 indices, and the packed weights.
#pragma once

#include "operators/products/narrow_weights.hpp"

namespace armnn_py {

// An index may count from the end.
struct GatherWeightsSpec {
  NarrowWeights weights;
  Size count;
  ARMNN_FIELDS(GatherWeightsSpec, weights, count);
};

OperatorPointer make_operator(const Target& target, const GatherWeightsSpec& spec);

}  // namespace armnn_py
