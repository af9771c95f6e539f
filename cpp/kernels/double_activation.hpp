// The activation functions on doubles.
#pragma once

#include "kernels/activation.hpp"
#include "kernels/double_functions.hpp"

namespace armnn_py::ARMNN_ISA::doubles {

// x * gate, with its limit of 0 at an infinite x.
ARMNN_INLINE double gated(double x, double gate) { return gate == 0 ? __builtin_copysign(0, x) : x * gate; }
ARMNN_INLINE double clamp(double x, double low, double high) { return min(max(x, low), high); }

// Calls body(function) with the activation's formula. Those of trigonometry are missing, and give NaN.
template <class Body>
ARMNN_INLINE void with_formula(ActivationFunction function, double a, double b, Body body) {
  using Function = ActivationFunction;
  switch (function) {
    case Function::relu:
      return body([](double x) { return max(x, 0); });
    case Function::bounded_relu:
      return body([=](double x) { return clamp(x, b, a); });
    case Function::leaky_relu:
      return body([=](double x) { return x < 0 ? a * x : x; });
    case Function::thresholded_relu:
      return body([=](double x) { return a < x ? x : 0; });
    case Function::linear:
      return body([=](double x) { return __builtin_fma(a, x, b); });
    case Function::sigmoid:
      return body([](double x) { return sigmoid(x); });
    case Function::hard_sigmoid:
      return body([=](double x) { return clamp(__builtin_fma(a, x, b), 0, 1); });
    case Function::tanh:
      return body([=](double x) { return a * tanh(b * x); });
    case Function::elu:
      return body([=](double x) { return x < 0 ? a * expm1(x) : x; });
    case Function::selu:
      return body([=](double x) { return b * (x < 0 ? a * expm1(x) : x); });
    case Function::celu:
      return body([=](double x) { return x < 0 ? a * expm1(x / a) : x; });
    case Function::gelu:
      return body([](double x) { return gated(x, erfc(x * -0.7071067811865476) / 2); });
    case Function::gelu_tanh:
      return body([](double x) { return gated(x, sigmoid(1.5957691216057308 * (x + 0.044715 * x * x * x))); });
    case Function::silu:
      return body([=](double x) { return gated(x, sigmoid(a * x)); });
    case Function::hard_swish:
      return body([](double x) { return gated(x, clamp(x + 3, 0, 6) / 6); });
    case Function::softplus:
      return body([](double x) { return softplus(x); });
    case Function::softsign:
      return body([](double x) { return abs(x) == infinite ? __builtin_copysign(1, x) : x / (1 + abs(x)); });
    case Function::mish:
      return body([](double x) { return gated(x, tanh(softplus(x))); });
    case Function::shrink:
      return body([=](double x) { return x < -a ? x + b : a < x ? x - b : 0; });
    case Function::abs:
      return body([](double x) { return abs(x); });
    case Function::neg:
      return body([](double x) { return -x; });
    case Function::sign:
      return body([](double x) { return x > 0 ? 1 : x < 0 ? -1 : abs(x); });
    case Function::floor:
      return body([](double x) { return __builtin_floor(x); });
    case Function::ceil:
      return body([](double x) { return __builtin_ceil(x); });
    case Function::round:
      return body([](double x) { return __builtin_rint(x); });
    case Function::square:
      return body([](double x) { return x * x; });
    case Function::sqrt:
      return body([](double x) { return __builtin_sqrt(x); });
    case Function::rsqrt:
      return body([](double x) { return 1 / __builtin_sqrt(x); });
    case Function::reciprocal:
      return body([](double x) { return 1 / x; });
    case Function::exp:
      return body([](double x) { return exp(x); });
    case Function::expm1:
      return body([](double x) { return expm1(x); });
    case Function::log:
      return body([](double x) { return log(x); });
    case Function::log1p:
      return body([](double x) { return log1p(x); });
    case Function::erf:
      return body([](double x) { return erf(x); });
    case Function::sinh:
      return body([](double x) { return sinh(x); });
    case Function::cosh:
      return body([](double x) { return cosh(x); });
    case Function::asinh:
      return body([](double x) { return asinh(x); });
    case Function::acosh:
      return body([](double x) { return acosh(x); });
    case Function::atanh:
      return body([](double x) { return atanh(x); });
    default:
      return body([](double) { return undefined; });
  }
}

}  // namespace armnn_py::ARMNN_ISA::doubles
