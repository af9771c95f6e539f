// A task is a range of the last layer's rows. Each layer writes a band of rows into a ring when the next asks for one.
#include "operators/products/convolution_chain.hpp"

#include "kernels/gemm.hpp"
#include "operators/products/depthwise_rows.hpp"

namespace armnn_py {
namespace {

constexpr std::size_t most_layers = 8;
// Of the layer with the longest rows. A band has at least two.
constexpr Size band_elements = 12 * 1024;

// Whether a position reads the row `start` further on, if there is one.
bool is_shifted(const IndexTable& table) {
  return !table.list && table.step == 1 && table.spacing == 1 && table.mode == PaddingMode::constant &&
         table.first == 0 && table.kept == table.input_size;
}

void check(const ChainedConvolution& layer, const ConvolutionGeometry* before) {
  const ConvolutionGeometry& shape = layer.geometry;
  shape.check();
  const auto is_pointwise = [](const ConvolutionAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.source.is_identity() &&
           axis.source.size == axis.source.input_size;
  };
  require(is_pointwise(shape.depth) && shape.depth.outputs() == 1, "a chain has two dimensions");
  const bool is_depthwise = shape.groups == shape.input_channels && shape.groups == shape.output_channels;
  require(shape.groups == 1 ? is_pointwise(shape.height) && is_pointwise(shape.width)
                            : is_depthwise && is_shifted(shape.height.source) && !layer.has_slopes,
          "a layer does not suit a chain");
  require(!before || (shape.batch == before->batch && shape.input_channels == before->output_channels &&
                      shape.height.source.input_size == before->height.outputs() &&
                      shape.width.source.input_size == before->width.outputs()),
          "a layer does not fit the one before");
}

class ConvolutionChain final : public Operator {
 public:
  ConvolutionChain(const Target& target, const ConvolutionChainSpec& spec) : spec_(spec) {
    variant = "chain";
    const ConvolutionGeometry &first = spec.layers[0].geometry, &last = spec.layers.back().geometry;
    input_bytes = {product({first.input_pixels(), first.input_channels, 4})};
    output_bytes = {product({last.output_pixels(), last.output_channels, 4})};
    kept_inputs = all_inputs;
    double cycles = 0;
    Size longest = 1;
    for (const ChainedConvolution& layer : spec_.layers) {
      const ConvolutionGeometry& shape = layer.geometry;
      const Size weights = product({round_up(shape.output_channels, panel_width), shape.taps(), shape.group_inputs()});
      Stage& stage = stages_.emplace_back(Stage{layer,
                                                kernels_for<GemmKernels>(narrowed(target, shape.output_channels)),
                                                int(input_bytes.size()),
                                                product({shape.width.outputs(), shape.output_channels}),
                                                std::nullopt,
                                                0,
                                                {},
                                                {}});
      if (shape.groups > 1) stage.depthwise.emplace(target, shape, layer.epilogue.activation, shape.width.outputs());
      input_bytes.insert(input_bytes.end(), {product({weights, 4}), shape.output_channels * 4});
      if (layer.epilogue.has_residual)
        input_bytes.push_back(product({shape.output_pixels(), shape.output_channels, 4}));
      if (layer.has_slopes) input_bytes.push_back(shape.output_channels * 4);
      cycles += double(shape.output_pixels()) * double(weights) / 16, longest = std::max(longest, stage.row_size);
    }
    threads_ = threads_for(target, cycles);
    band_ = std::clamp<Size>(band_elements / longest / 2, 1, first.height.outputs()) * 2;
    // Tasks are few, since each makes the rows beside its own again.
    const Size rows = last.height.outputs(), shares = last.batch % threads_ == 0 ? 1 : threads_;
    blocking_ = {last.batch, rows, 1, round_up(ceil_div(rows, shares), 2), 1};
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      Stage& stage = stages_[i];
      if (stage.depthwise) stage.tables = reserve<const void*>(stage.depthwise->table_entries(), threads_);
      if (i + 1 == stages_.size()) break;
      const std::optional<DepthwiseRows>& reader = stages_[i + 1].depthwise;
      stage.ring_rows = round_up(reader ? reader->live_rows() + band_ - 1 : 1, band_);
      stage.ring = reserve<float>(product({stage.ring_rows, stage.row_size}), threads_);
    }
  }

  Failure run(const Call& call) const override {
    parallel_for(threads_, blocking_.tasks(), [&](Size number, int worker) {
      const Blocking::Block block = blocking_.at(number);
      Task task{call, worker, block.outer, {}};
      Size first = block.row, end = first + block.rows;
      for (std::size_t i = stages_.size(); i-- > 0;) {
        const Stage& stage = stages_[i];
        task.progress[i] = {
            first, first, end, {call.input(stage.inputs), call.input(stage.inputs + 1), stage.tables.of(call, worker)}};
        if (!stage.depthwise) continue;
        const ConvolutionAxis& height = stage.layer.geometry.height;
        const auto source_of = [&](Size position) {
          return std::clamp<Size>(height.source.start + position, 0, height.source.input_size);
        };
        first = source_of(first * height.stride), end = source_of(height.span(end));
      }
      row_of(task, stages_.size() - 1, block.row + block.rows - 1);
    });
    return nullptr;
  }

 private:
  struct Stage {
    const ChainedConvolution& layer;
    const GemmKernels& gemm;
    int inputs;  // its first
    Size row_size;
    std::optional<DepthwiseRows> depthwise;
    Size ring_rows;  // 0 for the last, which writes the output
    Scratch<float> ring;
    Scratch<const void*> tables;
  };

  struct Task {
    const Call& call;
    int worker;
    Size sample;
    struct {
      Size first, made, end;  // rows of the layer's output
      DepthwiseRows::Work work;
    } progress[most_layers];
  };

  // In a whole tensor of the layer's output.
  static Size offset_of(const Task& task, const Stage& stage, Size row) {
    return (task.sample * stage.layer.geometry.height.outputs() + row) * stage.row_size;
  }

  float* place_of(const Task& task, std::size_t number, Size row) const {
    const Stage& stage = stages_[number];
    if (!stage.ring_rows) return task.call.output(0) + offset_of(task, stage, row);
    return stage.ring.of(task.call, task.worker) +
           (row - task.progress[number].first) % stage.ring_rows * stage.row_size;
  }

  // Makes the layer's bands up to the one with this row.
  const float* row_of(Task& task, std::size_t number, Size row) const {
    auto& [first, made, end, work] = task.progress[number];
    for (; made <= row; made += band_) make_band(task, number, made, std::min(band_, end - made));
    return place_of(task, number, row);
  }

  void make_band(Task& task, std::size_t number, Size row, Size rows) const {
    const Stage& stage = stages_[number];
    const auto& [shape, epilogue, has_slopes] = stage.layer;
    const auto input_row = [&, &shape = shape](Size, Size y) -> const float* {
      if (number == 0) return shape.input_row(task.call.input(0), task.sample, 0, y);
      const Size index = shape.height.source.at(y);
      return index == IndexTable::outside ? nullptr : row_of(task, number - 1, index);
    };
    DepthwiseRows::Work& work = task.progress[number].work;
    float* const output = place_of(task, number, row);
    const float* residual =
        epilogue.has_residual ? task.call.input(stage.inputs + 2) + offset_of(task, stage, row) : nullptr;
    const Size columns = shape.width.outputs();
    if (stage.depthwise) return stage.depthwise->make(work, {0, row, rows, 0, columns}, input_row, output, residual);
    // The layer before has the same bands, so these rows are adjacent.
    stage.gemm.multiply({.a = input_row(0, row),
                         .rows = rows * columns,
                         .row_stride = shape.input_channels,
                         .run_length = shape.input_channels,
                         .panels = work.panels,
                         .columns = shape.output_channels,
                         .output = output,
                         .output_stride = shape.output_channels,
                         .bias = work.bias,
                         .residual = residual,
                         .slopes = has_slopes ? task.call.input(stage.inputs + 2 + epilogue.has_residual) : nullptr,
                         .activation = epilogue.activation});
  }

  const ConvolutionChainSpec spec_;
  std::vector<Stage> stages_;
  int threads_;
  Size band_;
  Blocking blocking_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const ConvolutionChainSpec& spec) {
  require(!spec.layers.empty() && spec.layers.size() <= most_layers, "a chain has 1 to 8 layers");
  const ConvolutionGeometry* before = nullptr;
  for (const ChainedConvolution& layer : spec.layers) check(layer, before), before = &layer.geometry;
  return new_operator<ConvolutionChain>(target, spec);
}

}  // namespace armnn_py
