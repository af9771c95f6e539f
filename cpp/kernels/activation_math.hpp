// The activation functions on vectors, for the kernels that apply them.
#pragma once

#include "kernels/activation.hpp"
#include "simd/math.hpp"

namespace armnn_py::ARMNN_ISA {

// max(x, 0) in fewer instructions.
ARMNN_INLINE Float relu(Float x) { return select(x <= 0.0f, 0.0f, x); }

// The two below are compiled once, so that a kernel does not grow with the number of functions that it can fuse.
void activate_span(const Activation& activation, const float* input, float* output, Size count);
Float activate(const Activation& activation, Float x);

// Calls body(function) with a Float(Float) that applies the activation: inline for the common ones, else by a call.
template <class Body>
ARMNN_INLINE void with_activation(const Activation& activation, Body body) {
  if (activation.function == ActivationFunction::identity) return body([](Float x) { return x; });
  if (activation.function == ActivationFunction::relu) return body([](Float x) { return relu(x); });
  body([&](Float x) { return activate(activation, x); });
}

}  // namespace armnn_py::ARMNN_ISA
