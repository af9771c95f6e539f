// A task is a patch of output pixels. It copies the padded input under the patch into a window that stays in cache,
// and a kernel reads that through a table of offsets.
#include "kernels/convolution.hpp"
#include "kernels/copy.hpp"
#include "kernels/gemm.hpp"
#include "operators/core/loop_nest.hpp"
#include "operators/products/convolution.hpp"

namespace armnn_py {
namespace {

// A window of this many elements shares the second-level cache with the weights.
constexpr Size window_elements = 48 * 1024;

class DirectConvolution : public Convolution {
 protected:
  DirectConvolution(const Target& target, const ConvolutionGeometry& shape, Epilogue epilogue, Size widest_patch)
      : Convolution(target, shape, packed_size(shape), epilogue,
                    double(shape.output_pixels() + 6) * double(packed_size(shape)) / 24) {
    const Size rows = shape.height.outputs(), columns = shape.width.outputs();
    const Size patch_columns = std::min(columns, round_up(ceil_div(columns, ceil_div(columns, widest_patch)), 48));
    const Size window_row = product({shape.depth.kernel, shape.width.span(patch_columns), shape.input_channels});
    const Size fitting_rows = (window_elements / window_row - shape.height.span(1)) / shape.height.stride + 1;
    // Each patch reads all the weights, so it has enough pixels to pay for that even if its window is then larger.
    const Size most_rows = std::clamp(fitting_rows, ceil_div(196, patch_columns), ceil_div(3072, patch_columns));
    patches_ = {shape.batch * shape.depth.outputs(), rows, columns, ceil_div(rows, ceil_div(rows, most_rows)),
                patch_columns};
    // Threads share out the pixels where those outnumber the channels, and so hold most of the memory.
    if (!has_patches_for_all() && shape.output_pixels() >= shape.output_channels) {
      patches_.block_rows = ceil_div(rows, round_up(ceil_div(rows, most_rows), threads_));
    }
  }

  bool has_patches_for_all() const { return patches_.tasks() % threads_ == 0 || patches_.tasks() >= 4 * threads_; }

  // From one group's first column of weights to the next one's.
  static Size group_pitch(const ConvolutionGeometry& shape) {
    return round_up(shape.output_channels / shape.groups, shape.has_small_groups() ? 1 : panel_width);
  }

  static Size packed_size(const ConvolutionGeometry& shape) {
    const Size columns = round_up(product({shape.groups, group_pitch(shape)}), panel_width);
    return product({columns, shape.taps(), shape.group_inputs()});
  }

  // Row `row` of slice `slice` of the window under a patch, or null for zeros.
  const float* source_row(const Call& call, const Blocking::Block& patch, Size slice, Size row) const {
    const Size slices = shape_.depth.outputs();
    const Size z = patch.outer % slices * shape_.depth.stride + slice * shape_.depth.dilation;
    return shape_.input_row(call.input(0), patch.outer / slices, z, patch.row * shape_.height.stride + row);
  }

  // Copies the part of a row that lies under the patch, with its padding.
  void copy_padded(const Blocking::Block& patch, const float* row, float* output) const {
    shape_.copy_pixels(row, patch.column * shape_.width.stride, shape_.width.span(patch.columns), output);
  }

  Size output_offset(const Blocking::Block& patch, Size row) const {
    return ((patch.outer * patches_.rows + patch.row + row) * patches_.columns + patch.column) * shape_.output_channels;
  }

  Blocking patches_;
};

// Vectors run across the output channels. An input that needs no padding is read where it lies.
class GemmConvolution final : public DirectConvolution {
 public:
  GemmConvolution(const Target& target, const ConvolutionGeometry& shape, Epilogue epilogue)
      : DirectConvolution(target, shape, epilogue, 336),
        kernels_(kernels_for<GemmKernels>(narrowed(target, shape.output_channels / shape.groups))) {
    variant = "gemm";
    const auto& [batch, depth, height, width, channels, output_channels, groups] = shape;
    // Where there are too few patches for the threads, they share out the output channels too.
    task_channels_ = round_up(ceil_div(output_channels / groups, has_patches_for_all() ? 1 : threads_), panel_width);

    if (shape.is_padded()) {
      row_stride_ = product({width.span(patches_.block_columns), channels});
      slice_stride_ = product({height.span(patches_.block_rows), row_stride_});
      window_ = reserve<float>(product({depth.kernel, slice_stride_}), threads_);
    } else {
      row_stride_ = width.source.input_size * channels;
      slice_stride_ = height.source.input_size * row_stride_ * depth.dilation;
    }
    pixel_offsets_.resize(patches_.block_rows * patches_.block_columns);
    const Size columns = patches_.block_columns, step = columns > 1 ? width.stride * channels : 0;
    for (Size row = 0; row < patches_.block_rows; ++row) {
      const Size first = row * height.stride * row_stride_;
      for (Size column = 0; column < columns; ++column) pixel_offsets_[row * columns + column] = first + column * step;
    }
    const Size run_taps = groups == 1 && width.dilation == 1 ? width.kernel : 1;
    run_length_ = run_taps * (channels / groups);
    run_offsets_.reserve(shape.taps() / run_taps);
    for (Size z = 0; z < depth.kernel; ++z) {
      for (Size y = 0; y < height.kernel; ++y) {
        for (Size x = 0; x < width.kernel; x += run_taps) {
          run_offsets_.push_back(z * slice_stride_ + y * height.dilation * row_stride_ + x * width.dilation * channels);
        }
      }
    }
  }

  Failure run(const Call& call) const override {
    const Size group_outputs = shape_.output_channels / shape_.groups;
    const Size group_inputs = shape_.group_inputs(), depth = shape_.taps() * group_inputs, pitch = group_pitch(shape_);
    parallel_for(threads_, patches_.tasks() * ceil_div(group_outputs, task_channels_), [&](Size task, int worker) {
      const Blocking::Block patch = patches_.at(task % patches_.tasks());
      const Size first_channel = task / patches_.tasks() * task_channels_;
      const float* window = fill_window(call, patch, worker);
      // Whole rows follow each other in the output, and make one product.
      const Size rows_at_once = patch.columns == patches_.columns ? patch.rows : 1;
      for (Size row = 0; row < patch.rows; row += rows_at_once) {
        for (Size group = 0; group < shape_.groups; ++group) {
          const Size channel = group * group_outputs + first_channel, offset = output_offset(patch, row) + channel;
          const Size column = group * pitch + first_channel, lane = column % panel_width;
          kernels_.multiply({
              .a = window + group * group_inputs,
              .rows = rows_at_once * patch.columns,
              .run_length = run_length_,
              .row_offsets = pixel_offsets_.data() + row * patches_.block_columns,
              .run_offsets = run_offsets_.data(),
              .runs = std::ssize(run_offsets_),
              .panels = call.input(1) + (column - lane) * depth + lane,
              .columns = std::min(task_channels_, group_outputs - first_channel),
              .output = call.output(0) + offset,
              .output_stride = shape_.output_channels,
              .bias = call.input(2) + channel,
              .residual = residual_at(call, offset),
              .activation = epilogue_.activation,
          });
        }
      }
    });
    return nullptr;
  }

 private:
  const float* fill_window(const Call& call, const Blocking::Block& patch, int worker) const {
    if (!shape_.is_padded()) {
      return source_row(call, patch, 0, 0) + patch.column * shape_.width.stride * shape_.input_channels;
    }
    float* window = window_.of(call, worker);
    for (Size slice = 0; slice < shape_.depth.kernel; ++slice) {
      for (Size row = 0; row < shape_.height.span(patch.rows); ++row) {
        copy_padded(patch, source_row(call, patch, slice, row), window + slice * slice_stride_ + row * row_stride_);
      }
    }
    return window;
  }

  const GemmKernels& kernels_;
  Size task_channels_, row_stride_, slice_stride_, run_length_;
  std::vector<Size> pixel_offsets_, run_offsets_;
  Scratch<float> window_;
};

// Too few output channels to fill a vector, so vectors run along the row. The window holds a row for each channel.
class NarrowConvolution final : public DirectConvolution {
 public:
  NarrowConvolution(const Target& target, const ConvolutionGeometry& shape, Epilogue epilogue)
      : DirectConvolution(target, shape, epilogue, 192),
        kernels_(kernels_for<ConvolutionKernels>(target)),
        copy_(kernels_for<CopyKernels>(target)) {
    variant = "narrow";
    const auto& [batch, depth, height, width, channels, output_channels, groups] = shape;
    // The kernel works on whole vectors, and what it makes of the slack is never read.
    pitch_ = round_up(width.span(round_up(patches_.block_columns, panel_width)), panel_width);
    window_rows_ = height.span(patches_.block_rows);
    window_ = reserve<float>(product({depth.kernel, window_rows_, channels, pitch_}), threads_);
    line_ = reserve<float>(product({std::max(channels, output_channels), pitch_}), threads_);
    offsets_.reserve(shape.taps() * channels);
    for (Size z = 0; z < depth.kernel; ++z) {
      for (Size y = 0; y < height.kernel; ++y) {
        for (Size x = 0; x < width.kernel; ++x) {
          const Size tap = (z * window_rows_ + y * height.dilation) * channels * pitch_ + x * width.dilation;
          for (Size channel = 0; channel < channels; ++channel) offsets_.push_back(tap + channel * pitch_);
        }
      }
    }
  }

  Failure run(const Call& call) const override {
    const Size channels = shape_.input_channels, outputs = shape_.output_channels;
    parallel_for(threads_, patches_.tasks(), [&](Size task, int worker) {
      const Blocking::Block patch = patches_.at(task);
      float *window = window_.of(call, worker), *line = line_.of(call, worker);
      const Size pixels = shape_.width.span(patch.columns);
      for (Size row = 0, filled = 0; row < patch.rows; ++row) {
        for (; filled < shape_.height.span(row + 1); ++filled) {
          for (Size slice = 0; slice < shape_.depth.kernel; ++slice) {
            copy_padded(patch, source_row(call, patch, slice, filled), line);
            float* planes = window + (slice * window_rows_ + filled) * channels * pitch_;
            copy_.transpose(line, channels, planes, pitch_, pixels, channels);
          }
        }
        kernels_.narrow({.input = window + row * shape_.height.stride * channels * pitch_,
                         .offsets = offsets_.data(),
                         .depth = std::ssize(offsets_),
                         .panel = call.input(1),
                         .bias = call.input(2),
                         .channels = outputs,
                         .pixels = patch.columns,
                         .output = line,
                         .output_stride = pitch_});
        const Size offset = output_offset(patch, row);
        copy_.transpose(line, pitch_, call.output(0) + offset, outputs, outputs, patch.columns);
        kernels_.finish(call.output(0) + offset, patch.columns * outputs, residual_at(call, offset),
                        epilogue_.activation);
      }
    });
    return nullptr;
  }

 private:
  const ConvolutionKernels& kernels_;
  const CopyKernels& copy_;
  Size pitch_, window_rows_;
  std::vector<Size> offsets_;
  Scratch<float> window_, line_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const DirectConvolutionSpec& spec) {
  const auto& [shape, epilogue] = spec;
  shape.check();
  const Size lanes = kernels_for<ConvolutionKernels>(target).lanes;
  if (shape.has_small_groups() && shape.group_inputs() < std::max<Size>(lanes, 2)) {
    return make_depthwise_convolution(target, spec);
  }
  // The narrow kernel pays for two transposes, which several taps and a row of some vectors earn back.
  if (3 * shape.output_channels <= 2 * lanes && shape.groups == 1 && shape.width.stride == 1 && shape.taps() >= 3 &&
      shape.width.outputs() >= 2 * lanes) {
    return new_operator<NarrowConvolution>(target, shape, epilogue);
  }
  return new_operator<GemmConvolution>(target, shape, epilogue);
}

}  // namespace armnn_py
