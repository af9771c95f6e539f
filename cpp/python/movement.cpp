#include "operators/remap.hpp"
#include "operators/strided_copy.hpp"
#include "python/bindings.hpp"

namespace armnn_py {

void bind_movement(py::module_& module) {
  py::class_<IndexTable>(module, "IndexTable")
      .def(py::init([](Size input_size, const py::array_t<Size, py::array::c_style>& indices) {
             return IndexTable(input_size, to_vector(indices));
           }),
           "input_size"_a, "indices"_a);

  operator_class<Remap>(module, "Remap")
      .def(py::init<const Target&, std::vector<IndexTable>, Size, std::string>(), "target"_a, "tables"_a,
           "block_bytes"_a, "fill"_a);
  operator_class<StridedCopy>(module, "StridedCopy")
      .def(py::init<const Target&, Size, Sizes, Sizes, Sizes>(), "target"_a, "element_bytes"_a, "shape"_a,
           "input_strides"_a, "output_strides"_a);
}

}  // namespace armnn_py
