// The shapes of a channels-last convolution, always in three dimensions: depth, height and width.
#pragma once

#include "operators/core/index_table.hpp"
#include "operators/core/table_limit.hpp"

namespace armnn_py {

struct ConvolutionAxis {
  // The padded input. Zero, reflected and edge padding, and zeros between the elements, differ only in this table.
  IndexTable source;
  Size kernel, stride, dilation;
  ARMNN_FIELDS(ConvolutionAxis, source, kernel, stride, dilation);

  // How much of the padded input `outputs` adjacent outputs read.
  Size span(Size outputs) const { return (outputs - 1) * stride + (kernel - 1) * dilation + 1; }
  Size outputs() const { return (source.size - span(1)) / stride + 1; }
};

struct ConvolutionGeometry {
  Size batch;
  ConvolutionAxis depth, height, width;
  Size input_channels, output_channels, groups;
  ARMNN_FIELDS(ConvolutionGeometry, batch, depth, height, width, input_channels, output_channels, groups);

  void check() const {
    require(product({batch, input_channels, output_channels, groups}) > 0, "the convolution is empty");
    require(input_channels % groups == 0 && output_channels % groups == 0, "groups do not divide the channels");
    for (const ConvolutionAxis* axis : {&depth, &height, &width}) {
      require(product({axis->kernel, axis->stride, axis->dilation}) > 0, "a kernel, stride or dilation is zero");
      require(axis->span(1) <= axis->source.size, "the kernel is larger than the padded input");
      // Even a step that is never taken is counted in elements.
      product({axis->stride, axis->dilation, depth.source.input_size, height.source.input_size, width.source.input_size,
               input_channels});
    }
    table_size(product({taps(), input_channels})), table_size(output_channels);
  }

  Size taps() const { return product({depth.kernel, height.kernel, width.kernel}); }
  Size input_pixels() const {
    return product({batch, depth.source.input_size, height.source.input_size, width.source.input_size});
  }
  Size output_pixels() const { return product({batch, depth.outputs(), height.outputs(), width.outputs()}); }
  Size group_inputs() const { return input_channels / groups; }
  // Each group turns 1, 2, 4 or 8 channels into as many, so that no group straddles two panels or two vectors.
  bool has_small_groups() const { return groups > 1 && input_channels == output_channels && 8 % group_inputs() == 0; }
  bool is_padded() const {
    return !(depth.source.is_identity() && height.source.is_identity() && width.source.is_identity());
  }

  // The row of the input at this place of the padded input, or null for a row of zeros.
  template <class T>
  const T* input_row(const T* input, Size sample, Size z, Size y) const {
    const Size slice = depth.source.at(z), row = height.source.at(y);
    if (slice == IndexTable::outside || row == IndexTable::outside) return nullptr;
    const Size index = (sample * depth.source.input_size + slice) * height.source.input_size + row;
    return input + index * width.source.input_size * input_channels;
  }

  // Copies `count` pixels of such a row, with its padding, from position `first` on.
  void copy_pixels(const float* row, Size first, Size count, float* output) const {
    width.source.for_each_run(first, count, [&](Size offset, Size index, Size length) {
      if (!row || index == IndexTable::outside) {
        std::fill_n(output + offset * input_channels, length * input_channels, 0.0f);
      } else {
        std::copy_n(row + index * input_channels, length * input_channels, output + offset * input_channels);
      }
    });
  }

  // Points at those pixels instead, or at one pixel of `zeros`.
  void point_at_pixels(const float* row, Size first, Size count, const float* zeros, const float** pixels) const {
    width.source.for_each_run(first, count, [&, step = input_channels](Size offset, Size index, Size length) {
      if (!row || index == IndexTable::outside) return void(std::fill_n(pixels + offset, length, zeros));
      for (Size i = 0; i < length; ++i) pixels[offset + i] = row + (index + i) * step;
    });
  }
};

}  // namespace armnn_py
