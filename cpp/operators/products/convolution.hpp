// Convolution, channels-last. Inputs: data, packed weights, bias, and any residual.
//
// The direct methods all add up their taps in one order, so the choice among them changes no bit.
#pragma once

#include "kernels/activation.hpp"
#include "operators/products/convolution_geometry.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// What happens to a sum before it is stored.
struct Epilogue {
  bool has_residual;
  Activation activation;
  ARMNN_FIELDS(Epilogue, has_residual, activation);
};

// So few channels leave half of an AVX-512 vector empty, and AVX2's kernels give the same bits sooner.
inline Target narrowed(const Target& target, Size channels) {
  return {target.isa == Isa::avx512 && channels <= 8 ? Isa::avx2 : target.isa, target.threads};
}

class Convolution : public Operator {
 protected:
  // `weights` is the size of the packed weights.
  Convolution(const Target& target, const ConvolutionGeometry& geometry, Size weights, Epilogue epilogue,
              double cycles);

  const float* residual_at(const Call& call, Size offset) const {
    return epilogue_.has_residual ? call.input(3) + offset : nullptr;
  }

  const ConvolutionGeometry shape_;
  const Epilogue epilogue_;
  const int threads_;
};

// The weights are panels of (taps x input channels) rows, one matrix per group or one for all small groups.
struct DirectConvolutionSpec {
  ConvolutionGeometry geometry;
  Epilogue epilogue;
  ARMNN_FIELDS(DirectConvolutionSpec, geometry, epilogue);
};
OperatorPointer make_operator(const Target& target, const DirectConvolutionSpec& spec);
// For small groups that are narrower than a vector, with the same weights.
OperatorPointer make_depthwise_convolution(const Target& target, const DirectConvolutionSpec& spec);

// For output tiles of side 2 or 4, or of 1x4 if the kernel has one row.
// The weights are transformed: a matrix in panels for each point of a tile.
// Two more inputs follow: the taps' gains (see kernels/winograd.hpp), and the plain weights.
struct WinogradConvolutionSpec {
  ConvolutionGeometry geometry;
  Epilogue epilogue;
  int tile;
  // Of the plain weights: 1 for OIHW or the input channels for OHWI. With 0, a 3x3 layer does without them.
  Size tap_stride;
  ARMNN_FIELDS(WinogradConvolutionSpec, geometry, epilogue, tile, tap_stride);
};
OperatorPointer make_operator(const Target& target, const WinogradConvolutionSpec& spec);

}  // namespace armnn_py
