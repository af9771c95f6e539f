#include "operators/indexed_copy.hpp"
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

  operator_class<IndexedCopy>(module, "IndexedCopy")
      .def(py::init<const Target&, bool, Size, Sizes, Size, Size, Size, Size, bool>(), "target"_a, "scatters"_a,
           "outer"_a, "sizes"_a, "block_bytes"_a, "count"_a, "run"_a, "index_bytes"_a, "batched"_a);
  operator_class<Remap>(module, "Remap")
      .def(py::init<const Target&, std::vector<IndexTable>, Size, std::string>(), "target"_a, "tables"_a,
           "block_bytes"_a, "fill"_a);
  operator_class<StridedCopy>(module, "StridedCopy")
      .def(py::init<const Target&, Size, Sizes, Sizes, Sizes>(), "target"_a, "element_bytes"_a, "shape"_a,
           "input_strides"_a, "output_strides"_a);
}

}  // namespace armnn_py
