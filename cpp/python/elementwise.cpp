#include "operators/elementwise.hpp"

#include "python/bindings.hpp"

namespace armnn_py {

void bind_elementwise(py::module_& module) {
  py::enum_<ActivationFunction>(module, "ActivationFunction")
      .value("identity", ActivationFunction::identity)
      .value("relu", ActivationFunction::relu)
      .value("bounded_relu", ActivationFunction::bounded_relu)
      .value("leaky_relu", ActivationFunction::leaky_relu)
      .value("linear", ActivationFunction::linear)
      .value("sigmoid", ActivationFunction::sigmoid)
      .value("tanh", ActivationFunction::tanh)
      .value("exp", ActivationFunction::exp)
      .value("abs", ActivationFunction::abs)
      .value("sqrt", ActivationFunction::sqrt)
      .value("square", ActivationFunction::square);
  py::class_<Activation>(module, "Activation")
      .def(py::init<ActivationFunction, float, float>(), "function"_a, "a"_a, "b"_a);

  py::enum_<BinaryOperation>(module, "BinaryOperation")
      .value("add", BinaryOperation::add)
      .value("sub", BinaryOperation::sub)
      .value("mul", BinaryOperation::mul)
      .value("div", BinaryOperation::div)
      .value("minimum", BinaryOperation::minimum)
      .value("maximum", BinaryOperation::maximum)
      .value("squared_difference", BinaryOperation::squared_difference);

  operator_class<Activate>(module, "Activate")
      .def(py::init<const Target&, Size, Activation>(), "target"_a, "count"_a, "activation"_a);
  operator_class<Binary>(module, "Binary")
      .def(py::init<const Target&, BinaryOperation, Sizes, Sizes, Sizes, Activation>(), "target"_a, "operation"_a,
           "shape"_a, "left_strides"_a, "right_strides"_a, "activation"_a);
}

}  // namespace armnn_py
