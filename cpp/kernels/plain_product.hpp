// Products of row-major matrices of the types that have no packed kernel.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

// The rows of `right` and of `output` lie `stride` apart.
struct PlainProduct {
  const void *left, *right;
  void* output;
  Size rows, depth, columns, stride;
};

struct PlainProductKernels {
  // Each double is one chain of fused multiply-adds from 0. Integers wrap around, so their sign does not matter.
  void (*doubles)(const PlainProduct&), (*words32)(const PlainProduct&), (*words64)(const PlainProduct&);
};

}  // namespace armnn_py
