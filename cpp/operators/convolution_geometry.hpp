// The shapes of a channels-last convolution, always in three dimensions: depth, height and width.
#pragma once

#include <array>

#include "operators/index_table.hpp"

namespace armnn_py {

struct ConvolutionAxis {
  // The padded input. Zero, reflected and edge padding differ only in this table.
  IndexTable source;
  Size kernel, stride, dilation;

  // How much of the padded input `outputs` adjacent outputs read.
  Size span(Size outputs) const { return (outputs - 1) * stride + (kernel - 1) * dilation + 1; }
  Size outputs() const { return (source.size() - span(1)) / stride + 1; }
};

struct ConvolutionGeometry {
  ConvolutionGeometry(Size batch, std::array<ConvolutionAxis, 3> axes, Size input_channels, Size output_channels,
                      Size groups)
      : batch(batch),
        depth(std::move(axes[0])),
        height(std::move(axes[1])),
        width(std::move(axes[2])),
        input_channels(input_channels),
        output_channels(output_channels),
        groups(groups) {
    require(product({batch, input_channels, output_channels, groups}) > 0, "the convolution is empty");
    require(input_channels % groups == 0 && output_channels % groups == 0, "groups do not divide the channels");
    for (const ConvolutionAxis* axis : {&depth, &height, &width}) {
      require(product({axis->kernel, axis->stride, axis->dilation}) > 0, "a kernel, stride or dilation is zero");
      require(axis->span(1) <= axis->source.size(), "the kernel is larger than the padded input");
    }
  }

  Size taps() const { return product({depth.kernel, height.kernel, width.kernel}); }
  Size input_sample() const {
    return product({depth.source.input_size, height.source.input_size, width.source.input_size, input_channels});
  }
  Size output_pixels() const { return product({batch, depth.outputs(), height.outputs(), width.outputs()}); }
  bool is_padded() const {
    return !(depth.source.is_identity() && height.source.is_identity() && width.source.is_identity());
  }

  Size batch;
  ConvolutionAxis depth, height, width;
  Size input_channels, output_channels, groups;
};

}  // namespace armnn_py
