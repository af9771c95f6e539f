// Functions of one element, alone or fused into the kernel that produces the element.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

enum class ActivationFunction {
  identity,
  relu,
  bounded_relu,
  leaky_relu,
  linear,
  sigmoid,
  tanh,
  exp,
  abs,
  sqrt,
  square
};

struct Activation {
  ActivationFunction function = ActivationFunction::identity;
  float a = 0, b = 0;
};

struct ActivationKernels {
  void (*activate)(const Activation&, const float* input, float* output, Size count);
};

}  // namespace armnn_py
