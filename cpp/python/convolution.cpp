#include "operators/convolution.hpp"

#include "python/bindings.hpp"

namespace armnn_py {

void bind_convolution(py::module_& module) {
  py::class_<ConvolutionAxis>(module, "ConvolutionAxis")
      .def(py::init<IndexTable, Size, Size, Size>(), "source"_a, "kernel"_a, "stride"_a, "dilation"_a);
  py::class_<ConvolutionGeometry>(module, "ConvolutionGeometry")
      .def(py::init<Size, ConvolutionAxis, ConvolutionAxis, ConvolutionAxis, Size, Size, Size>(), "batch"_a, "depth"_a,
           "height"_a, "width"_a, "input_channels"_a, "output_channels"_a, "groups"_a);
  py::class_<Epilogue>(module, "Epilogue").def(py::init<bool, Activation>(), "has_residual"_a, "activation"_a);

  module.def("direct_convolution", make_direct_convolution);
  module.def("winograd_convolution", make_winograd_convolution);
}

}  // namespace armnn_py
