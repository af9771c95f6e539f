// A task is some rows of the output. The input is read where it lies, through one pointer for each tap.
#include <span>

#include "kernels/convolution.hpp"
#include "kernels/gemm.hpp"
#include "operators/convolution.hpp"
#include "operators/loop_nest.hpp"

namespace armnn_py {
namespace {

constexpr Size task_elements = 16 * 1024;

class DepthwiseConvolution final : public Convolution {
 public:
  DepthwiseConvolution(const Target& target, const ConvolutionGeometry& shape, Epilogue epilogue)
      : Convolution(target, shape, product({round_up(shape.output_channels, panel_width), shape.taps()}), epilogue,
                    double(shape.output_pixels()) * double(shape.output_channels) * double(shape.taps()) / 16),
        kernels_(kernels_for<ConvolutionKernels>(target)) {
    require(shape.input_channels == shape.groups && shape.output_channels == shape.groups, "it is not depthwise");
    variant = "depthwise";
    const ConvolutionAxis& width = shape.width;
    const Size longest = ceil_div(task_elements, shape.groups * 8) * 8;
    for (Size column = 0; column < width.outputs(); ++column) {
      bool continues = column > 0 && stretches_.back().length < longest;
      for (Size x = 0; continues && x < width.kernel; ++x) {
        const Size position = column * width.stride + x * width.dilation;
        const Size index = width.source.at(position), before = width.source.at(position - width.stride);
        continues = index == (before == IndexTable::outside ? before : before + width.stride);
      }
      continues ? void(++stretches_.back().length) : stretches_.push_back({column, 1});
    }
    zeros_.resize(product({std::min(longest, width.outputs()), width.stride, shape.groups}));
    const Size rows = shape.output_pixels() / width.outputs(), row_elements = width.outputs() * shape.groups;
    // A long row is cut between its stretches.
    const Size across = row_elements > 2 * task_elements ? 1 : std::ssize(stretches_);
    blocking_ = {1, rows, std::ssize(stretches_), ceil_div(task_elements, row_elements), across};
    taps_ = reserve<const float*>(shape.taps(), threads_);
  }

  Failure run(const Call& call) const override {
    parallel_for(threads_, blocking_.tasks(), [&](Size task, int worker) {
      const Blocking::Block block = blocking_.at(task);
      for (Size row = block.row; row < block.row + block.rows; ++row) {
        convolve_row(call, row, {stretches_.data() + block.column, std::size_t(block.columns)}, taps_.of(call, worker));
      }
    });
    return nullptr;
  }

 private:
  // Output pixels over which every tap moves through the input in even steps, or stays in the zeros.
  struct Stretch {
    Size column, length;
  };

  void convolve_row(const Call& call, Size row, std::span<const Stretch> stretches, const float** taps) const {
    const auto& [batch, depth, height, width, channels, output_channels, groups] = shape_;
    const Size rows = height.outputs(), slices = depth.outputs(), columns = width.outputs();
    const Size sample = row / rows / slices, front = row / rows % slices * depth.stride,
               top = row % rows * height.stride;
    for (const auto [column, length] : stretches) {
      const float** tap = taps;
      for (Size z = 0; z < depth.kernel; ++z) {
        for (Size y = 0; y < height.kernel; ++y) {
          const float* input =
              shape_.input_row(call.input(0), sample, front + z * depth.dilation, top + y * height.dilation);
          for (Size x = 0; x < width.kernel; ++x) {
            const Size index = width.source.indices[column * width.stride + x * width.dilation];
            *tap++ = input && index != IndexTable::outside ? input + index * channels : zeros_.data();
          }
        }
      }
      const Size offset = (row * columns + column) * channels;
      kernels_.depthwise({.taps = taps,
                          .tap_count = tap - taps,
                          .step = width.stride * channels,
                          .pixels = length,
                          .channels = channels,
                          .panels = call.input(1),
                          .bias = call.input(2),
                          .output = call.output(0) + offset,
                          .residual = residual_at(call, offset),
                          .activation = epilogue_.activation});
    }
  }

  const ConvolutionKernels& kernels_;
  std::vector<Stretch> stretches_;
  std::vector<float> zeros_;
  Blocking blocking_;
  Scratch<const float*> taps_;
};

}  // namespace

std::shared_ptr<Operator> make_depthwise_convolution(const Target& target, const ConvolutionGeometry& shape,
                                                     Epilogue epilogue) {
  shape.check();
  return std::make_shared<DepthwiseConvolution>(target, shape, epilogue);
}

}  // namespace armnn_py
