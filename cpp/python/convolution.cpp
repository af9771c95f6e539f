#include "operators/convolution.hpp"

#include "python/bindings.hpp"

namespace armnn_py {

void bind_convolution(py::module_& module) {
  py::class_<ConvolutionAxis>(module, "ConvolutionAxis")
      .def(py::init<IndexTable, Size, Size, Size>(), "source"_a, "kernel"_a, "stride"_a, "dilation"_a);
  py::class_<ConvolutionGeometry>(module, "ConvolutionGeometry")
      .def(py::init([](Size batch, const ConvolutionAxis& depth, const ConvolutionAxis& height,
                       const ConvolutionAxis& width, Size input_channels, Size output_channels, Size groups) {
             return ConvolutionGeometry(batch, {depth, height, width}, input_channels, output_channels, groups);
           }),
           "batch"_a, "depth"_a, "height"_a, "width"_a, "input_channels"_a, "output_channels"_a, "groups"_a);

  operator_class<Convolution>(module, "Convolution")
      .def(py::init<const Target&, ConvolutionGeometry, Activation>(), "target"_a, "geometry"_a, "activation"_a);
}

}  // namespace armnn_py
