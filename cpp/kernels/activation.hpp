// Functions of one element, alone or fused into the kernel that produces the element.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

ARMNN_ENUM(ActivationFunction, none, relu, bounded_relu, leaky_relu, thresholded_relu, linear, sigmoid, hard_sigmoid,
           tanh, elu, selu, celu, gelu, gelu_tanh, silu, hard_swish, softplus, softsign, mish, shrink, abs, neg, sign,
           floor, ceil, round, square, sqrt, rsqrt, reciprocal, exp, expm1, log, log1p, erf, sin, cos, tan, asin, acos,
           atan, sinh, cosh, asinh, acosh, atanh);

struct Activation {
  ActivationFunction function = ActivationFunction::none;
  float a = 0, b = 0;
  ARMNN_FIELDS(Activation, function, a, b);
};

}  // namespace armnn_py
