// The activation functions on vectors, for the kernels that apply them.
#pragma once

#include "kernels/activation.hpp"
#include "simd/math.hpp"

namespace armnn_py::ARMNN_ISA {

// max(x, low), for a `low` that is not -0. On x86 an addition mends the sign of zero, which leaves the multiplying
// pipes free: `zero` is +0 if `low` is, and otherwise -0, which changes nothing.
ARMNN_INLINE Float raised_to(Float x, Float low, [[maybe_unused]] Float zero) {
#if defined(__aarch64__)
  return max(x, low);
#else
  return at_least(x, low) + zero;
#endif
}
ARMNN_INLINE Float relu(Float x) { return raised_to(x, 0.0f, 0.0f); }

// ReLU and bounded ReLU, which a kernel applies to its registers. It leaves any other function to activate_span.
struct Clamp {
  ARMNN_INLINE explicit Clamp(const Activation& activation) {
    // at_most needs a bound that is not zero.
    is_bounded = activation.function == ActivationFunction::bounded_relu && activation.a > 0 &&
                 __builtin_bit_cast(std::int32_t, activation.b) != sign_bit && activation.b == activation.b;
    applies = is_bounded || activation.function == ActivationFunction::relu;
    is_enough = applies || activation.function == ActivationFunction::none;
    low = is_bounded ? activation.b : 0.0f;
    zero = low == 0 ? 0.0f : -0.0f;
    high = is_bounded ? activation.a : __builtin_inff();
  }

  ARMNN_INLINE Float operator()(Float x) const { return at_most(raised_to(x, low, zero), high); }

  // Only as much as is needed, on all the registers that for_each(body) calls body(Float&) with.
  template <class ForEach>
  ARMNN_INLINE void on_all(ForEach for_each) const {
    if (!applies) return;
    for_each([&](Float& x) { x = raised_to(x, low, zero); });
    if (is_bounded) for_each([&](Float& x) { x = at_most(x, high); });
  }

  bool is_bounded, applies, is_enough;
  float low, zero, high;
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
