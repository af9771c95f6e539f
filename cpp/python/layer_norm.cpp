#include "operators/layer_norm.hpp"

#include "python/bindings.hpp"

namespace armnn_py {

void bind_layer_norm(py::module_& module) {
  py::class_<NormMatrix>(module, "NormMatrix")
      .def(py::init<FloatType, Size, Size, double, bool>(), "type"_a, "rows"_a, "width"_a, "eps"_a, "centred"_a);
  py::enum_<Statistics>(module, "Statistics")
      .value("unseen", Statistics::unseen)
      .value("written", Statistics::written)
      .value("given", Statistics::given);
  operator_class<LayerNorm>(module, "LayerNorm")
      .def(py::init<const Target&, NormMatrix, Statistics>(), "target"_a, "matrix"_a, "statistics"_a);
  operator_class<LayerNormBackward>(module, "LayerNormBackward")
      .def(py::init<const Target&, NormMatrix, bool, bool>(), "target"_a, "matrix"_a, "constant_statistics"_a,
           "trains"_a);
  operator_class<GroupNorm>(module, "GroupNorm")
      .def(py::init<const Target&, NormMatrix, Size, Size, Activation>(), "target"_a, "matrix"_a, "groups"_a,
           "group_channels"_a, "activation"_a);
}

}  // namespace armnn_py
