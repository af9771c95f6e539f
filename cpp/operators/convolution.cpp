#include "operators/convolution.hpp"

namespace armnn_py {
namespace {

// Copies positions [first, first + count) of a padded row of pixels.
void copy_padded(const IndexTable& table, Size first, Size count, Size channels, const float* input, float* output) {
  for (const auto [position, index, length] : table.runs) {
    const Size begin = std::max(position, first), end = std::min(position + length, first + count);
    if (begin >= end) continue;
    float* to = output + (begin - first) * channels;
    if (index == IndexTable::outside) {
      std::fill_n(to, (end - begin) * channels, 0.0f);
    } else {
      std::copy_n(input + (index + begin - position) * channels, (end - begin) * channels, to);
    }
  }
}

}  // namespace

Convolution::Convolution(const Target& target, ConvolutionGeometry geometry, Activation activation)
    : kernels_(kernels_for<GemmKernels>(target)), shape_(std::move(geometry)), activation_(activation) {
  const auto& [batch, depth, height, width, input_channels, output_channels, groups] = shape_;
  const Size group_inputs = input_channels / groups, group_outputs = output_channels / groups;
  const Size weights = product({groups, round_up(group_outputs, panel_width), shape_.taps(), group_inputs});
  variant = "gemm";
  input_bytes = {product({batch, shape_.input_sample(), 4}), product({weights, 4}), product({output_channels, 4})};
  output_bytes = {product({shape_.output_pixels(), output_channels, 4})};
  threads_ = threads_for(target, double(shape_.output_pixels()) * double(weights) / 24);

  patch_columns_ = ceil_div(width.outputs(), ceil_div(width.outputs(), 240));
  const Size most_rows = patch_columns_ < width.outputs() ? 8 : std::max<Size>(480 / patch_columns_, 4);
  patch_rows_ = ceil_div(height.outputs(), ceil_div(height.outputs(), most_rows));
  patches_ =
      batch * depth.outputs() * ceil_div(height.outputs(), patch_rows_) * ceil_div(width.outputs(), patch_columns_);
  const Size channel_shares = patches_ % threads_ == 0 || patches_ >= 4 * threads_ ? 1 : threads_;
  task_channels_ = round_up(ceil_div(group_outputs, channel_shares), panel_width);

  if (shape_.is_padded()) {
    window_row_stride_ = product({width.span(patch_columns_), input_channels});
    window_slice_stride_ = product({height.span(patch_rows_), window_row_stride_});
    window_ = reserve<float>(product({depth.kernel, window_slice_stride_}), threads_);
  } else {
    window_row_stride_ = width.source.input_size * input_channels;
    window_slice_stride_ = height.source.input_size * window_row_stride_ * depth.dilation;
  }
  for (Size row = 0; row < patch_rows_; ++row) {
    for (Size column = 0; column < patch_columns_; ++column) {
      row_offsets_.push_back(row * height.stride * window_row_stride_ + column * width.stride * input_channels);
    }
  }
  const Size run_taps = groups == 1 && width.dilation == 1 ? width.kernel : 1;
  run_length_ = run_taps * group_inputs;
  for (Size z = 0; z < depth.kernel; ++z) {
    for (Size y = 0; y < height.kernel; ++y) {
      for (Size x = 0; x < width.kernel; x += run_taps) {
        run_offsets_.push_back(z * window_slice_stride_ + y * height.dilation * window_row_stride_ +
                               x * width.dilation * input_channels);
      }
    }
  }
}

Convolution::Patch Convolution::patch_at(Size index) const {
  const Size slices = shape_.depth.outputs(), rows = shape_.height.outputs(), columns = shape_.width.outputs();
  const Size across = ceil_div(columns, patch_columns_), down = ceil_div(rows, patch_rows_);
  const Size column = index % across * patch_columns_, row = index / across % down * patch_rows_;
  const Size slice = index / across / down;
  return {slice / slices,
          slice % slices,
          row,
          std::min(patch_rows_, rows - row),
          column,
          std::min(patch_columns_, columns - column)};
}

const float* Convolution::fill_window(const Call& call, const Patch& patch, int worker) const {
  const auto& [batch, depth, height, width, channels, output_channels, groups] = shape_;
  const Size front = patch.slice * depth.stride, top = patch.row * height.stride, left = patch.column * width.stride;
  const auto input_row = [&](Size z, Size y) {
    const Size row = (patch.sample * shape_.depth.source.input_size + z) * shape_.height.source.input_size + y;
    return call.input(0) + row * shape_.width.source.input_size * shape_.input_channels;
  };
  if (!shape_.is_padded()) return input_row(front, top) + left * channels;

  float* window = window_.of(call, worker);
  const Size pixels = width.span(patch.columns);
  for (Size slice = 0; slice < depth.kernel; ++slice) {
    for (Size row = 0; row < height.span(patch.rows); ++row) {
      const Size z = depth.source.indices[front + slice * depth.dilation], y = height.source.indices[top + row];
      float* to = window + slice * window_slice_stride_ + row * window_row_stride_;
      if (z == IndexTable::outside || y == IndexTable::outside) {
        std::fill_n(to, pixels * channels, 0.0f);
      } else {
        copy_padded(width.source, left, pixels, channels, input_row(z, y), to);
      }
    }
  }
  return window;
}

Failure Convolution::run(const Call& call) const {
  const Size channels = shape_.output_channels, group_outputs = channels / shape_.groups;
  const Size group_inputs = shape_.input_channels / shape_.groups, depth = shape_.taps() * group_inputs;
  const Size columns = shape_.width.outputs();
  parallel_for(threads_, patches_ * ceil_div(group_outputs, task_channels_), [&](Size task, int worker) {
    const Patch patch = patch_at(task % patches_);
    const Size first_channel = task / patches_ * task_channels_;
    const float* window = fill_window(call, patch, worker);
    const Size top = (patch.sample * shape_.depth.outputs() + patch.slice) * shape_.height.outputs() + patch.row;
    // Whole rows follow each other in the output, and make one product.
    const Size rows_at_once = patch.columns == columns ? patch.rows : 1;
    for (Size row = 0; row < patch.rows; row += rows_at_once) {
      for (Size group = 0; group < shape_.groups; ++group) {
        const Size channel = group * group_outputs + first_channel;
        kernels_.multiply({
            .a = window + group * group_inputs,
            .rows = rows_at_once * patch.columns,
            .run_length = run_length_,
            .row_offsets = row_offsets_.data() + row * patch_columns_,
            .run_offsets = run_offsets_.data(),
            .runs = std::ssize(run_offsets_),
            .panels = call.input(1) + (group * round_up(group_outputs, panel_width) + first_channel) * depth,
            .columns = std::min(task_channels_, group_outputs - first_channel),
            .output = call.output(0) + ((top + row) * columns + patch.column) * channels + channel,
            .output_stride = channels,
            .bias = call.input(2) + channel,
            .activation = activation_,
        });
      }
    }
  });
  return nullptr;
}

}  // namespace armnn_py
