// A task is a block of the output's rows and columns.
#include "kernels/gemm.hpp"
#include "operators/products/depthwise_rows.hpp"

namespace armnn_py {
namespace {

constexpr Size task_elements = 16 * 1024;  // of one row
constexpr Size most_task_rows = 64;

class DepthwiseConvolution final : public Convolution {
 public:
  DepthwiseConvolution(const Target& target, const ConvolutionGeometry& shape, Epilogue epilogue)
      : Convolution(target, shape, product({round_up(shape.output_channels, panel_width), depth_of(shape)}), epilogue,
                    double(shape.output_pixels()) * double(shape.output_channels) * double(depth_of(shape)) / 16),
        blocking_(blocks_for(shape, threads_)),
        rows_(target, shape_, epilogue.activation, blocking_.block_columns),
        tables_(reserve<const void*>(rows_.table_entries(), threads_)) {
    variant = shape.group_inputs() == 1 ? "depthwise" : "small_groups";
  }

  Failure run(const Call& call) const override {
    parallel_for(threads_, blocking_.tasks(), [&](Size task, int worker) {
      const Blocking::Block block = blocking_.at(task);
      const ConvolutionAxis& depth = shape_.depth;
      const Size sample = block.outer / depth.outputs(), front = block.outer % depth.outputs() * depth.stride;
      const Size pixel = (block.outer * blocking_.rows + block.row) * blocking_.columns + block.column;
      const Size corner = pixel * shape_.output_channels;
      DepthwiseRows::Work work{call.input(1), call.input(2), tables_.of(call, worker)};
      const auto row_at = [&](Size z, Size y) {
        return shape_.input_row(call.input(0), sample, front + z * depth.dilation, y);
      };
      rows_.make(work, block, row_at, call.output(0) + corner, residual_at(call, corner));
    });
    return nullptr;
  }

 private:
  static Size depth_of(const ConvolutionGeometry& shape) { return product({shape.taps(), shape.group_inputs()}); }

  static Blocking blocks_for(const ConvolutionGeometry& shape, int threads) {
    const Size columns = shape.width.outputs(), slices = shape.batch * shape.depth.outputs();
    const Size task_columns = ceil_div(columns, ceil_div(columns * shape.output_channels, task_elements));
    // Tasks are tall, since the first row of each makes the tables of all its taps.
    const Size shares = threads == 1 ? 1 : ceil_div(2 * threads, slices * ceil_div(columns, task_columns));
    const Size task_rows = std::min(round_up(ceil_div(shape.height.outputs(), shares), 2), most_task_rows);
    return {slices, shape.height.outputs(), columns, task_rows, task_columns};
  }

  Blocking blocking_;
  DepthwiseRows rows_;
  Scratch<const void*> tables_;
};

}  // namespace

OperatorPointer make_depthwise_convolution(const Target& target, const DirectConvolutionSpec& spec) {
  return new_operator<DepthwiseConvolution>(target, spec.geometry, spec.epilogue);
}

}  // namespace armnn_py
