// Places a recipe's temporaries and its operators' scratch in one arena, by their lifetimes.
#pragma once

#include "runtime/operator.hpp"
#include "runtime/recipe.hpp"

namespace armnn_py {

// Offsets are in bytes, and multiples of a cache line.
struct ArenaLayout {
  // There is an operator for each step, or null for a step of the caller's.
  ArenaLayout(const Recipe& recipe, const std::vector<OperatorPointer>& operators);

  Size bytes = 0;
  std::vector<Size> temporary_offsets, scratch_offsets;
};

}  // namespace armnn_py
