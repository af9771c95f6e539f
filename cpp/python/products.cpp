#include "operators/attention.hpp"
#include "operators/mat_mul.hpp"
#include "operators/pack_panels.hpp"
#include "python/bindings.hpp"

namespace armnn_py {

void bind_products(py::module_& module) {
  module.attr("PANEL_WIDTH") = panel_width;
  operator_class<PackPanels>(module, "PackPanels")
      .def(py::init<const Target&, Size, Size, Size, bool>(), "target"_a, "batch"_a, "columns"_a, "depth"_a,
           "by_columns"_a);
  operator_class<MatMul>(module, "MatMul")
      .def(py::init<const Target&, Sizes, Sizes, Sizes, Size, Size, Size, bool, bool, Activation, bool>(), "target"_a,
           "batch_shape"_a, "left_strides"_a, "right_strides"_a, "rows"_a, "depth"_a, "columns"_a, "has_bias"_a,
           "has_residual"_a, "activation"_a, "has_slopes"_a = false);
  operator_class<Attention>(module, "Attention")
      .def(py::init<const Target&, Sizes, Attention::Strides, Size, Size, Size, Size, float, bool>(), "target"_a,
           "batch_shape"_a, "strides"_a, "queries"_a, "depth"_a, "keys"_a, "features"_a, "scale"_a, "has_mask"_a);
}

}  // namespace armnn_py
