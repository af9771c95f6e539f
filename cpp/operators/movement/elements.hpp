// Gathers and scatters along an IndexWalk. The inputs are the source and the indices.
#pragma once

#include "operators/movement/index_walk.hpp"

namespace armnn_py {

struct GatherElementsSpec {
  IndexWalk walk;
  Size element_bytes;
  ARMNN_FIELDS(GatherElementsSpec, walk, element_bytes);
};
OperatorPointer make_operator(const Target& target, const GatherElementsSpec& spec);

ARMNN_ENUM(ScatterReduction, replace, add, mul, max, min, mean);

// The output already holds the data. The updates go into it one by one, in order.
struct ScatterElementsSpec {
  IndexWalk walk;
  ElementType type;
  ScatterReduction reduction;
  ARMNN_FIELDS(ScatterElementsSpec, walk, type, reduction);
};
OperatorPointer make_operator(const Target& target, const ScatterElementsSpec& spec);

}  // namespace armnn_py
