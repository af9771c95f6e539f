#include "operators/bilinear.hpp"
#include "operators/blend.hpp"
#include "python/bindings.hpp"

namespace armnn_py {

void bind_resampling(py::module_& module) {
  py::enum_<SampleType>(module, "SampleType")
      .value("float32", SampleType::float32)
      .value("float16", SampleType::float16)
      .value("bfloat16", SampleType::bfloat16)
      .value("int8", SampleType::int8)
      .value("uint8", SampleType::uint8);
  using SizeArray = py::array_t<Size, py::array::c_style>;
  py::class_<TapTable>(module, "TapTable")
      .def(py::init([](Size input_size, const SizeArray& starts, const SizeArray& indices,
                       const py::array_t<float, py::array::c_style>& weights) {
             return TapTable(input_size, to_vector(starts), to_vector(indices), to_vector(weights));
           }),
           "input_size"_a, "starts"_a, "indices"_a, "weights"_a);
  py::class_<SampleScaling>(module, "SampleScaling")
      .def(py::init<float, float, float, bool>(), "input_offset"_a, "ratio"_a, "output_offset"_a, "ties_away"_a);

  operator_class<Bilinear>(module, "Bilinear")
      .def_static("takes", &Bilinear::takes, "table"_a)
      .def(py::init<const Target&, Size, TapTable, TapTable, Size>(), "target"_a, "planes"_a, "rows"_a, "columns"_a,
           "block"_a);
  operator_class<Blend>(module, "Blend")
      .def(py::init<const Target&, SampleType, SampleType, Size, TapTable, std::optional<TapTable>, Size,
                    SampleScaling>(),
           "target"_a, "input_type"_a, "output_type"_a, "planes"_a, "rows"_a, "columns"_a, "block"_a, "scaling"_a);
}

}  // namespace armnn_py
