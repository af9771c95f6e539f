#include "operators/products/convolution.hpp"

namespace armnn_py {

Convolution::Convolution(const Target& target, const ConvolutionGeometry& geometry, Size weights, Epilogue epilogue,
                         double cycles)
    : shape_(geometry),
      epilogue_(epilogue),
      threads_(threads_for_product(target, cycles,
                                   double(shape_.input_pixels()) * double(shape_.input_channels) +
                                       double(shape_.output_pixels()) * double(shape_.output_channels))) {
  input_bytes = {product({shape_.input_pixels(), shape_.input_channels, 4}), product({weights, 4}),
                 product({shape_.output_channels, 4})};
  output_bytes = {product({shape_.output_pixels(), shape_.output_channels, 4})};
  if (epilogue.has_residual) input_bytes.push_back(output_bytes[0]);
}

}  // namespace armnn_py
