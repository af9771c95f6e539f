#include "operators/along_axis.hpp"
#include "operators/pooling.hpp"
#include "operators/top_k.hpp"
#include "python/bindings.hpp"

namespace armnn_py {

void bind_reduction(py::module_& module) {
  py::class_<AxisView>(module, "AxisView").def(py::init<Size, Size, Size>(), "outer"_a, "length"_a, "inner"_a);
  py::enum_<Reduction>(module, "Reduction")
      .value("sum", Reduction::sum)
      .value("mean", Reduction::mean)
      .value("min", Reduction::min)
      .value("max", Reduction::max)
      .value("product", Reduction::product)
      .value("l1", Reduction::l1)
      .value("l2", Reduction::l2)
      .value("sum_square", Reduction::sum_square)
      .value("log_sum", Reduction::log_sum)
      .value("log_sum_exp", Reduction::log_sum_exp);
  module.def("reduce", reduce, "target"_a, "view"_a, "reduction"_a);
  module.def("softmax", softmax, "target"_a, "view"_a, "beta"_a, "logarithm"_a);
  module.def("lp_normalize", lp_normalize, "target"_a, "view"_a, "norm"_a, "eps"_a);
  module.def("find_extreme", find_extreme, "target"_a, "view"_a, "largest"_a, "last"_a);
  module.def("cumulative_sum", cumulative_sum, "target"_a, "view"_a, "exclusive"_a, "reverse"_a);
  module.def("local_response", local_response, "target"_a, "view"_a, "size"_a, "alpha"_a, "beta"_a, "bias"_a);
  module.def("top_k", top_k, "target"_a, "view"_a, "kind"_a, "element_bytes"_a, "k"_a, "largest"_a);

  py::enum_<PoolingAlgorithm>(module, "PoolingAlgorithm")
      .value("max", PoolingAlgorithm::max)
      .value("average", PoolingAlgorithm::average)
      .value("l2", PoolingAlgorithm::l2)
      .value("sum", PoolingAlgorithm::sum);
  py::class_<PoolingAxis>(module, "PoolingAxis")
      .def(py::init([](Size size, Size kernel, Size stride, Size dilation, Size before,
                       const py::array_t<float, py::array::c_style>& divisors) {
             return PoolingAxis{size, kernel, stride, dilation, before, to_vector(divisors)};
           }),
           "size"_a, "kernel"_a, "stride"_a, "dilation"_a, "before"_a, "divisors"_a);
  operator_class<Pooling>(module, "Pooling")
      .def(py::init<const Target&, PoolingAlgorithm, Size, std::array<PoolingAxis, 3>, Size>(), "target"_a,
           "algorithm"_a, "batch"_a, "axes"_a, "channels"_a);
}

}  // namespace armnn_py
