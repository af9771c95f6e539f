// A task is some rows of the output. The input is read where it lies, through a table of pixels for each row.
#include <bit>

#include "kernels/convolution.hpp"
#include "kernels/gemm.hpp"
#include "operators/core/loop_nest.hpp"
#include "operators/products/convolution.hpp"

namespace armnn_py {
namespace {

constexpr Size task_elements = 16 * 1024;  // of one row
constexpr Size most_task_rows = 64;

class DepthwiseConvolution final : public Convolution {
 public:
  DepthwiseConvolution(const Target& target, const ConvolutionGeometry& shape, Epilogue epilogue)
      : Convolution(target, shape, product({round_up(shape.output_channels, panel_width), depth_of(shape)}), epilogue,
                    double(shape.output_pixels()) * double(shape.output_channels) * double(depth_of(shape)) / 16),
        kernels_(kernels_for<ConvolutionKernels>(narrowed(target, shape.output_channels))) {
    variant = shape.group_inputs() == 1 ? "depthwise" : "small_groups";
    const Size columns = shape.width.outputs(), slices = shape.batch * shape.depth.outputs();
    const Size task_columns = ceil_div(columns, ceil_div(columns * shape.output_channels, task_elements));
    // Tasks are tall, since the first row of each makes the tables of all its taps.
    const Size shares = threads_ == 1 ? 1 : ceil_div(2 * threads_, slices * ceil_div(columns, task_columns));
    const Size task_rows = std::min(ceil_div(shape.height.outputs(), shares), most_task_rows);
    blocking_ = {slices, shape.height.outputs(), columns, task_rows, task_columns};
    zeros_.resize(shape.input_channels);
    pitch_ = shape.width.span(task_columns);
    ring_rows_ = Size(std::bit_ceil(std::size_t(shape.height.span(1))));
    pixels_ = reserve<const float*>(product({shape.depth.kernel, ring_rows_, pitch_}), threads_);
    rows_ = reserve<const float* const*>(shape.depth.kernel * shape.height.kernel, threads_);
  }

  Failure run(const Call& call) const override {
    parallel_for(threads_, blocking_.tasks(), [&](Size task, int worker) {
      convolve(call, blocking_.at(task), pixels_.of(call, worker), rows_.of(call, worker));
    });
    return nullptr;
  }

 private:
  static Size depth_of(const ConvolutionGeometry& shape) { return product({shape.taps(), shape.group_inputs()}); }

  void convolve(const Call& call, const Blocking::Block& block, const float** ring, const float* const** rows) const {
    const auto& [batch, depth, height, width, channels, output_channels, groups] = shape_;
    const Size sample = block.outer / depth.outputs(), front = block.outer % depth.outputs() * depth.stride;
    const auto table = [&](Size z, Size y) { return ring + (z * ring_rows_ + (y & (ring_rows_ - 1))) * pitch_; };
    for (Size row = block.row, filled = 0; row < block.row + block.rows; ++row) {
      const Size top = row * height.stride, bottom = top + shape_.height.span(1);
      for (Size z = 0; z < shape_.depth.kernel; ++z) {
        for (Size y = std::max(filled, top); y < bottom; ++y) {
          shape_.point_at_pixels(shape_.input_row(call.input(0), sample, front + z * depth.dilation, y),
                                 block.column * width.stride, width.span(block.columns), zeros_.data(), table(z, y));
        }
        for (Size y = 0; y < height.kernel; ++y) rows[z * height.kernel + y] = table(z, top + y * height.dilation);
      }
      filled = bottom;
      const Size offset = ((block.outer * blocking_.rows + row) * blocking_.columns + block.column) * channels;
      const bool is_last = row + 1 == blocking_.rows;
      kernels_.depthwise(
          {.rows = rows,
           .kernel_rows = depth.kernel * height.kernel,
           .kernel_columns = width.kernel,
           .stride = width.stride,
           .dilation = width.dilation,
           .pixels = block.columns,
           .channels = channels,
           .group = channels / groups,
           .panels = call.input(1),
           .bias = call.input(2),
           .output = call.output(0) + offset,
           .residual = residual_at(call, offset),
           .activation = epilogue_.activation,
           .input_ahead = (is_last ? block.columns * width.stride : height.stride * width.source.input_size) * channels,
           .output_ahead = (is_last ? block.columns : blocking_.columns) * channels});
    }
  }

  const ConvolutionKernels& kernels_;
  std::vector<float> zeros_;
  Blocking blocking_;
  Size pitch_, ring_rows_;
  Scratch<const float*> pixels_;
  Scratch<const float* const*> rows_;
};

}  // namespace

OperatorPointer make_depthwise_convolution(const Target& target, const DirectConvolutionSpec& spec) {
  return std::make_shared<DepthwiseConvolution>(target, spec.geometry, spec.epilogue);
}

}  // namespace armnn_py
