#include "operators/instance_norm.hpp"
#include "python/bindings.hpp"

namespace armnn_py {

void bind_normalization(py::module_& module) {
  operator_class<InstanceNorm>(module, "InstanceNorm")
      .def(py::init<const Target&, FloatType, Size, Size, Size, bool, double, Activation>(), "target"_a, "type"_a,
           "batch"_a, "channels"_a, "positions"_a, "channels_last"_a, "eps"_a, "activation"_a);
}

}  // namespace armnn_py
