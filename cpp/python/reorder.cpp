#include "operators/reorder.hpp"

#include "python/bindings.hpp"

namespace armnn_py {

void bind_reorder(py::module_& module) {
  py::enum_<ElementType>(module, "ElementType")
      .value("float32", ElementType::float32)
      .value("float16", ElementType::float16)
      .value("bfloat16", ElementType::bfloat16)
      .value("float64", ElementType::float64)
      .value("int8", ElementType::int8)
      .value("uint8", ElementType::uint8)
      .value("int16", ElementType::int16)
      .value("uint16", ElementType::uint16)
      .value("int32", ElementType::int32)
      .value("uint32", ElementType::uint32)
      .value("int64", ElementType::int64)
      .value("uint64", ElementType::uint64)
      .value("bool", ElementType::boolean);

  operator_class<Convert>(module, "Convert")
      .def(py::init<const Target&, ElementType, ElementType, Sizes, std::optional<Sizes>, bool>(), "target"_a,
           "input_type"_a, "output_type"_a, "shape"_a, "scale_strides"_a, "flush_denormals"_a);
  operator_class<Compensate>(module, "Compensate").def(py::init<Sizes, Sizes>(), "shape"_a, "sum_strides"_a);
  operator_class<WinogradWeights>(module, "WinogradWeights")
      .def(py::init<const Target&, std::vector<float>, Size, Size>(), "target"_a, "transform"_a, "batch"_a, "count"_a);
}

}  // namespace armnn_py
