// Makes rows of a depthwise layer's output. The input is read where it lies, through a table of pixels for each row.
#pragma once

#include <bit>

#include "kernels/convolution.hpp"
#include "operators/core/loop_nest.hpp"
#include "operators/products/convolution.hpp"

namespace armnn_py {

class DepthwiseRows {
 public:
  // What a task works with. The tables hold the padded input's rows up to `filled`.
  struct Work {
    const float *panels, *bias;
    const void** tables;
    Size filled = 0;
  };

  // `columns` is the most that a block has.
  DepthwiseRows(const Target& target, const ConvolutionGeometry& shape, Activation activation, Size columns)
      : kernels_(kernels_for<ConvolutionKernels>(narrowed(target, shape.output_channels))),
        shape_(shape),
        activation_(activation),
        is_3x3_(suits_3x3(shape)),
        zeros_(product({is_3x3_ ? widest_tile : 1, shape.input_channels})),
        pitch_(shape.width.span(columns)),
        ring_rows_(Size(std::bit_ceil(std::size_t(live_rows())))),
        ring_size_(product({shape.depth.kernel, ring_rows_, pitch_})) {}

  // The rows of the input that are read at a time.
  Size live_rows() const { return shape_.height.span(1 + is_3x3_); }
  Size table_entries() const { return sum({ring_size_, shape_.depth.kernel * shape_.height.kernel + 2}); }

  // `output` and `residual` are at the block's corner. row_at(z, y) gives a row of the padded input, or null for zeros;
  // it is asked for each once, from the top down.
  template <class RowAt>
  void make(Work& work, const Blocking::Block& block, const RowAt& row_at, float* output, const float* residual) const {
    const auto& [batch, depth, height, width, channels, output_channels, groups] = shape_;
    const auto ring = reinterpret_cast<const float**>(work.tables);
    const auto rows = reinterpret_cast<const float* const**>(work.tables + ring_size_);
    const auto table = [&](Size z, Size y) { return ring + (z * ring_rows_ + (y & (ring_rows_ - 1))) * pitch_; };
    const bool is_3x3 = is_3x3_ && block.columns >= 3 && block.columns != 5;
    const Size stride = width.outputs() * channels, last_row = height.outputs();
    for (Size row = block.row, end = row + block.rows, count; row < end; row += count) {
      count = is_3x3 && row + 1 < end ? 2 : 1;
      const Size top = row * height.stride, bottom = top + height.span(count), down = (count - 1) * height.stride;
      for (Size z = 0; z < depth.kernel; ++z) {
        for (Size y = std::max(work.filled, top); y < bottom; ++y) {
          shape_.point_at_pixels(row_at(z, y), block.column * width.stride, width.span(block.columns), zeros_.data(),
                                 table(z, y));
        }
        for (Size y = 0; y < height.kernel + down; ++y)
          rows[z * height.kernel + y] = table(z, top + y * height.dilation);
      }
      work.filled = bottom;
      const Size offset = (row - block.row) * stride;
      const bool is_last = row + count == last_row;
      const Size ahead = is_last ? block.columns * width.stride : count * height.stride * width.source.input_size;
      const DepthwiseRow made{.rows = rows,
                              .kernel_rows = depth.kernel * height.kernel,
                              .kernel_columns = width.kernel,
                              .stride = width.stride,
                              .dilation = width.dilation,
                              .pixels = block.columns,
                              .channels = channels,
                              .group = channels / groups,
                              .panels = work.panels,
                              .bias = work.bias,
                              .output = output + offset,
                              .output_stride = stride,
                              .residual = residual ? residual + offset : nullptr,
                              .activation = activation_,
                              .input_ahead = ahead * channels,
                              .output_ahead = is_last ? block.columns * channels : count * stride};
      is_3x3 ? kernels_.depthwise_3x3(made, down) : kernels_.depthwise(made);
    }
  }

 private:
  static constexpr Size widest_tile = 9;  // of the 3x3 kernel, in pixels of the input

  static bool suits_3x3(const ConvolutionGeometry& shape) {
    const auto suits = [](const ConvolutionAxis& axis) {
      return axis.kernel == 3 && axis.stride <= 2 && axis.dilation == 1;
    };
    if (!suits(shape.height) || !suits(shape.width) || shape.depth.kernel > 1 || shape.group_inputs() > 1) return false;
    Size runs = 0;
    shape.width.source.for_each_run(1, shape.width.span(shape.width.outputs()) - 2, [&](Size, Size, Size) { ++runs; });
    return runs == 1;
  }

  const ConvolutionKernels& kernels_;
  const ConvolutionGeometry& shape_;
  Activation activation_;
  bool is_3x3_;
  std::vector<float> zeros_;
  Size pitch_, ring_rows_, ring_size_;
};

}  // namespace armnn_py
