#include "operators/elementwise.hpp"

#include "python/bindings.hpp"

namespace armnn_py {

void bind_elementwise(py::module_& module) {
  py::enum_<ActivationFunction>(module, "ActivationFunction")
      .value("identity", ActivationFunction::identity)
      .value("relu", ActivationFunction::relu)
      .value("bounded_relu", ActivationFunction::bounded_relu)
      .value("leaky_relu", ActivationFunction::leaky_relu)
      .value("thresholded_relu", ActivationFunction::thresholded_relu)
      .value("linear", ActivationFunction::linear)
      .value("sigmoid", ActivationFunction::sigmoid)
      .value("hard_sigmoid", ActivationFunction::hard_sigmoid)
      .value("tanh", ActivationFunction::tanh)
      .value("elu", ActivationFunction::elu)
      .value("selu", ActivationFunction::selu)
      .value("celu", ActivationFunction::celu)
      .value("gelu", ActivationFunction::gelu)
      .value("gelu_tanh", ActivationFunction::gelu_tanh)
      .value("silu", ActivationFunction::silu)
      .value("hard_swish", ActivationFunction::hard_swish)
      .value("softplus", ActivationFunction::softplus)
      .value("softsign", ActivationFunction::softsign)
      .value("mish", ActivationFunction::mish)
      .value("shrink", ActivationFunction::shrink)
      .value("abs", ActivationFunction::abs)
      .value("neg", ActivationFunction::neg)
      .value("sign", ActivationFunction::sign)
      .value("floor", ActivationFunction::floor)
      .value("ceil", ActivationFunction::ceil)
      .value("round", ActivationFunction::round)
      .value("square", ActivationFunction::square)
      .value("sqrt", ActivationFunction::sqrt)
      .value("rsqrt", ActivationFunction::rsqrt)
      .value("reciprocal", ActivationFunction::reciprocal)
      .value("exp", ActivationFunction::exp)
      .value("expm1", ActivationFunction::expm1)
      .value("log", ActivationFunction::log)
      .value("log1p", ActivationFunction::log1p)
      .value("erf", ActivationFunction::erf)
      .value("sin", ActivationFunction::sin)
      .value("cos", ActivationFunction::cos)
      .value("tan", ActivationFunction::tan)
      .value("asin", ActivationFunction::asin)
      .value("acos", ActivationFunction::acos)
      .value("atan", ActivationFunction::atan)
      .value("sinh", ActivationFunction::sinh)
      .value("cosh", ActivationFunction::cosh)
      .value("asinh", ActivationFunction::asinh)
      .value("acosh", ActivationFunction::acosh)
      .value("atanh", ActivationFunction::atanh);
  py::class_<Activation>(module, "Activation")
      .def(py::init<ActivationFunction, float, float>(), "function"_a, "a"_a, "b"_a);

  py::enum_<ElementOperation>(module, "ElementOperation")
      .value("add", ElementOperation::add)
      .value("sub", ElementOperation::sub)
      .value("mul", ElementOperation::mul)
      .value("div", ElementOperation::div)
      .value("minimum", ElementOperation::minimum)
      .value("maximum", ElementOperation::maximum)
      .value("squared_difference", ElementOperation::squared_difference)
      .value("power", ElementOperation::power)
      .value("remainder", ElementOperation::remainder)
      .value("modulo", ElementOperation::modulo)
      .value("prelu", ElementOperation::prelu)
      .value("bitwise_and", ElementOperation::bitwise_and)
      .value("bitwise_or", ElementOperation::bitwise_or)
      .value("bitwise_xor", ElementOperation::bitwise_xor)
      .value("shift_left", ElementOperation::shift_left)
      .value("shift_right", ElementOperation::shift_right)
      .value("equal", ElementOperation::equal)
      .value("not_equal", ElementOperation::not_equal)
      .value("less", ElementOperation::less)
      .value("less_equal", ElementOperation::less_equal)
      .value("where", ElementOperation::where)
      .value("multiply_add", ElementOperation::multiply_add)
      .value("activate", ElementOperation::activate)
      .value("cast", ElementOperation::cast);
  py::class_<ElementStep>(module, "ElementStep")
      .def(py::init<ElementOperation, ElementType, std::vector<int>, Activation>(), "operation"_a, "result"_a,
           "operands"_a, "activation"_a);

  module.attr("MAX_ELEMENTWISE_INPUTS") = Elementwise::max_inputs;
  operator_class<Elementwise>(module, "Elementwise")
      .def(py::init<const Target&, const Sizes&, const std::vector<Elementwise::Input>&,
                    const std::vector<ElementStep>&>(),
           "target"_a, "shape"_a, "inputs"_a, "steps"_a);
}

}  // namespace armnn_py
