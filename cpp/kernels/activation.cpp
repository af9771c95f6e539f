#include "kernels/activation_math.hpp"
#include "simd/trigonometry.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// x / (1 + exponential(exponent)), or a zero where the exponent is beyond `limit`.
template <class Exponential>
ARMNN_INLINE Float damped(Float x, Float exponent, float limit, Exponential exponential) {
  const Float growth = exponential(at_most(at_least(exponent, -30.0f), limit));
  return select(limit < exponent, -0.0f, x / (growth + 1.0f));
}

ARMNN_INLINE Float silu(Float x, Float minus_a) {
  return damped(x, x * minus_a, 87.0f, [](Float z) {
    const auto [exponent, fraction] = split_exponential(z);
    return fma(fraction, power_of_two(exponent), power_of_two(exponent));
  });
}

// (1 + tanh(u)) / 2 is sigmoid(2u). The coefficients are those of u, times -2 / ln 2.
ARMNN_INLINE Float gelu_tanh(Float x) {
  return damped(x, x * fma(x * x, -0.102943240f, -2.30220820f), 125.0f, [](Float z) { return exp2_in_range(z); });
}

// relu(x) - |x| * Q(|x|), where Q is the upper tail of the normal distribution.
ARMNN_INLINE Float gelu(Float x) {
  constexpr float reach = 6.5f;
  const Float t = at_most(abs(x), reach);
  // A minimax fit of log2(Q(t)).
  const Float log_tail =
      polynomial(t, 1.28286615e-07f, -3.36222138e-06f, 3.43609317e-05f, -0.000145303216f, -0.000251962105f,
                 0.00721914787f, -0.0526009612f, -0.459175974f, -1.15110874f, -0.99999994f);
  return fma(select(t < reach, -t, 0.0f), exp2_in_range(log_tail), relu(x));
}

ARMNN_INLINE Float hard_swish(Float x) {
  const Float bounded = at_least(x, -3.0f);
  return bounded * at_most((bounded + 3.0f) * (1.0f / 6), 1.0f);
}

// tanh(softplus(x)) is n / (n + 2), for n = e^x * (e^x + 2).
ARMNN_INLINE Float mish(Float x) {
  const Float growth = exp(at_most(x, 20.0f));
  const Float n = fma(growth, growth, growth + growth);
  return at_least(x, -200.0f) * (n / (n + 2.0f));
}

ARMNN_INLINE Float elu(Float x, Float a) {
  return select(x < 0.0f, a * exp_minus_one(at_most(at_least(x, -87.0f), 1.0f)), x);
}

ARMNN_INLINE Float softsign(Float x) {
  const Float t = at_most(abs(x), 0x1p30f);
  return with_sign_of(x, t / (t + 1.0f));
}

// Calls body(function) with the activation's formula.
template <class Body>
ARMNN_INLINE auto with_formula(const Activation& activation, Body body) {
  const Float a = activation.a, b = activation.b;
  switch (activation.function) {
    case ActivationFunction::none:
      break;
    case ActivationFunction::relu:
      return body([](Float x) { return relu(x); });
    case ActivationFunction::bounded_relu:
      return body([=](Float x) { return min(max(x, b), a); });
    case ActivationFunction::leaky_relu:
      return body([=](Float x) { return select(x < 0.0f, a * x, x); });
    case ActivationFunction::thresholded_relu:
      return body([=](Float x) { return select(a < x, x, 0.0f); });
    case ActivationFunction::linear:
      return body([=](Float x) { return fma(a, x, b); });
    case ActivationFunction::sigmoid:
      return body([](Float x) { return sigmoid(x); });
    case ActivationFunction::hard_sigmoid:
      return body([=](Float x) { return at_most(relu(fma(a, x, b)), 1.0f); });
    case ActivationFunction::tanh:
      return body([=](Float x) { return a * tanh(b * x); });
    case ActivationFunction::elu:
      return body([=](Float x) { return elu(x, a); });
    case ActivationFunction::selu:
      return body([=](Float x) { return b * elu(x, a); });
    case ActivationFunction::celu:
      return body([=](Float x) { return select(x < 0.0f, a * expm1(x / a), x); });
    case ActivationFunction::gelu:
      return body([](Float x) { return gelu(x); });
    case ActivationFunction::gelu_tanh:
      return body([](Float x) { return gelu_tanh(x); });
    case ActivationFunction::silu:
      return body([=](Float x) { return silu(x, -a); });
    case ActivationFunction::hard_swish:
      return body([](Float x) { return hard_swish(x); });
    case ActivationFunction::softplus:
      return body([](Float x) { return relu(x) + log1p(exp(-abs(x))); });
    case ActivationFunction::softsign:
      return body([](Float x) { return softsign(x); });
    case ActivationFunction::mish:
      return body([](Float x) { return mish(x); });
    case ActivationFunction::shrink:
      return body([=](Float x) { return select(x < -a, x + b, select(a < x, x - b, 0.0f)); });
    case ActivationFunction::abs:
      return body([](Float x) { return abs(x); });
    case ActivationFunction::neg:
      return body([](Float x) { return -x; });
    case ActivationFunction::sign:
      return body([](Float x) { return select(0.0f < abs(x), with_sign_of(x, 1.0f), abs(x)); });
    case ActivationFunction::floor:
      return body([](Float x) { return floor(x); });
    case ActivationFunction::ceil:
      return body([](Float x) { return ceil(x); });
    case ActivationFunction::round:
      return body([](Float x) { return round(x); });
    case ActivationFunction::square:
      return body([](Float x) { return x * x; });
    case ActivationFunction::sqrt:
      return body([](Float x) { return sqrt(x); });
    case ActivationFunction::rsqrt:
      return body([](Float x) { return 1.0f / sqrt(x); });
    case ActivationFunction::reciprocal:
      return body([](Float x) { return 1.0f / x; });
    case ActivationFunction::exp:
      return body([](Float x) { return exp(x); });
    case ActivationFunction::expm1:
      return body([](Float x) { return expm1(x); });
    case ActivationFunction::log:
      return body([](Float x) { return log(x); });
    case ActivationFunction::log1p:
      return body([](Float x) { return log1p(x); });
    case ActivationFunction::erf:
      return body([](Float x) { return erf(x); });
    case ActivationFunction::sin:
      return body([](Float x) { return sin(x); });
    case ActivationFunction::cos:
      return body([](Float x) { return cos(x); });
    case ActivationFunction::tan:
      return body([](Float x) { return tan(x); });
    case ActivationFunction::asin:
      return body([](Float x) { return asin(x); });
    case ActivationFunction::acos:
      return body([](Float x) { return acos(x); });
    case ActivationFunction::atan:
      return body([](Float x) { return atan(x); });
    case ActivationFunction::sinh:
      return body([](Float x) { return sinh(x); });
    case ActivationFunction::cosh:
      return body([](Float x) { return cosh(x); });
    case ActivationFunction::asinh:
      return body([](Float x) { return asinh(x); });
    case ActivationFunction::acosh:
      return body([](Float x) { return acosh(x); });
    case ActivationFunction::atanh:
      return body([](Float x) { return atanh(x); });
  }
  return body([](Float x) { return x; });
}

}  // namespace

__attribute__((flatten)) void activate_span(const Activation& activation, const float* input, float* output,
                                            Size count) {
  const int rest = int(count % width);
  const Size whole = count - rest;
  with_formula(activation, [=](auto formula) {
    for (Size i = 0; i < whole; i += width) store(output + i, formula(load(input + i)));
  });
  if (rest > 0) store(output + whole, activate(activation, load(input + whole, rest)), rest);
}

__attribute__((noinline)) Float activate(const Activation& activation, Float x) {
  return with_formula(activation, [x](auto formula) { return formula(x); });
}

}  // namespace armnn_py::ARMNN_ISA
