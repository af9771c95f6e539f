// The activation functions on vectors, for the kernels that apply them.
#pragma once

#include "kernels/activation.hpp"
#include "simd/math.hpp"

namespace armnn_py::ARMNN_ISA {

// max(x, 0) in fewer instructions.
ARMNN_INLINE Float relu(Float x) { return select(x <= 0.0f, 0.0f, x); }

// ReLU and bounded ReLU, which a kernel applies to its registers. It leaves any other function to activate_span.
struct Clamp {
  ARMNN_INLINE explicit Clamp(const Activation& activation) {
    // at_most needs a bound that is not zero.
    const bool is_bounded = activation.function == ActivationFunction::bounded_relu && activation.a > 0;
    applies = is_bounded || activation.function == ActivationFunction::relu;
    is_enough = applies || activation.function == ActivationFunction::none;
    low = is_bounded ? activation.b : 0.0f;
    high = is_bounded ? activation.a : __builtin_inff();
  }

  ARMNN_INLINE Float operator()(Float x) const { return at_most(select(x <= low, low, x), high); }

  bool applies, is_enough;
  float low, high;
};

// The two below are compiled once, so that a kernel does not grow with the number of functions that it can fuse.
void activate_span(const Activation& activation, const float* input, float* output, Size count);
Float activate(const Activation& activation, Float x);

// Calls body(function) with a Float(Float) that applies the activation: inline for the common ones, else by a call.
template <class Body>
ARMNN_INLINE void with_activation(const Activation& activation, Body body) {
  if (activation.function == ActivationFunction::none) return body([](Float x) { return x; });
  if (activation.function == ActivationFunction::relu) return body([](Float x) { return relu(x); });
  body([&](Float x) { return activate(activation, x); });
}

}  // namespace armnn_py::ARMNN_ISA
