#include "kernels/activation_math.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// Calls body(function) with the activation's formula.
template <class Body>
ARMNN_INLINE auto with_formula(const Activation& activation, Body body) {
  const Float a = activation.a, b = activation.b;
  switch (activation.function) {
    case ActivationFunction::identity:
      break;
    case ActivationFunction::relu:
      return body([](Float x) { return relu(x); });
    case ActivationFunction::bounded_relu:
      return body([=](Float x) { return min(max(x, b), a); });
    case ActivationFunction::leaky_relu:
      return body([=](Float x) { return select(x < 0.0f, a * x, x); });
    case ActivationFunction::linear:
      return body([=](Float x) { return fma(a, x, b); });
    case ActivationFunction::sigmoid:
      return body([](Float x) { return sigmoid(x); });
    case ActivationFunction::tanh:
      return body([=](Float x) { return a * tanh(b * x); });
    case ActivationFunction::exp:
      return body([](Float x) { return exp(x); });
    case ActivationFunction::abs:
      return body([](Float x) { return abs(x); });
    case ActivationFunction::sqrt:
      return body([](Float x) { return sqrt(x); });
    case ActivationFunction::square:
      return body([](Float x) { return x * x; });
  }
  return body([](Float x) { return x; });
}

}  // namespace

void activate_span(const Activation& activation, const float* input, float* output, Size count) {
  with_formula(activation, [=](auto formula) {
    for_each_vector(count, [&](Size i, auto lanes) { store(output + i, formula(load(input + i, lanes)), lanes); });
  });
}

Float activate(const Activation& activation, Float x) {
  return with_formula(activation, [x](auto formula) { return formula(x); });
}

template <>
const ActivationKernels& table() {
  static constexpr ActivationKernels kernels{activate_span};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
