#include "operators/quantized/convolution.hpp"
#include "operators/quantized/elementwise.hpp"
#include "python/bindings.hpp"

namespace armnn_py {

void bind_quantized(py::module_& module) {
  using Integers = std::vector<std::int32_t>;
  py::class_<ByteRange>(module, "ByteRange").def(py::init<bool, int, int, int>());
  py::enum_<Arithmetic>(module, "Arithmetic")
      .value("fixed_point", Arithmetic::fixed_point)
      .value("ties_to_even", Arithmetic::ties_to_even)
      .value("ties_away", Arithmetic::ties_away)
      .value("float64", Arithmetic::float64);
  py::class_<Rescaling>(module, "Rescaling")
      .def(py::init<Arithmetic, std::vector<double>, Integers, const Integers&, ByteRange>())
      .def_property_readonly("can_be_fused", &Rescaling::can_be_fused);

  py::class_<ByteOperands>(module, "ByteOperands")
      .def(py::init<bool, int, bool, Integers, int, bool, bool, bool>(), "input_is_signed"_a, "input_offset"_a,
           "weights_are_signed"_a, "weight_offsets"_a, "gain"_a, "per_sample"_a, "has_bias"_a, "has_compensation"_a);
  operator_class<QuantizedConvolution>(module, "QuantizedConvolution")
      .def(py::init<const Target&, const ConvolutionGeometry&, const ByteOperands&, std::optional<Rescaling>>())
      .def_property_readonly("packer", &QuantizedConvolution::packer)
      .def_property_readonly("fold", &QuantizedConvolution::fold)
      .def_property_readonly("packed_bytes", &QuantizedConvolution::packed_bytes);

  py::class_<Broadcast>(module, "Broadcast").def(py::init<Sizes, Sizes, Sizes>());
  py::class_<ByteEncoding>(module, "ByteEncoding").def(py::init<bool, int>());
  py::class_<LinearGuess>(module, "LinearGuess").def(py::init<bool, int, int, int, int, int, ByteRange>());
  py::class_<ByteWindows>(module, "ByteWindows").def(py::init<Size, Size, Sizes, Sizes>());
  py::enum_<BytePoolingMethod>(module, "BytePoolingMethod")
      .value("max", BytePoolingMethod::max)
      .value("average", BytePoolingMethod::average)
      .value("sum", BytePoolingMethod::sum);
  module.def("look_up", look_up);
  module.def("look_up_pairs", look_up_pairs);
  module.def("multiply_pairs", multiply_pairs);
  module.def("rescale", rescale);
  module.def("pool_bytes", pool_bytes);
  module.def("quantize_bytes", quantize_bytes);
  module.def("dequantize_bytes", dequantize_bytes);
  module.def("softmax_bytes", softmax_bytes);
}

}  // namespace armnn_py
