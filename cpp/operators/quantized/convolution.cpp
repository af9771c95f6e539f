#include "operators/quantized/convolution.hpp"

#include "operators/quantized/dispatch.hpp"

namespace armnn_py {
namespace {

// A block's staged input shares the first-level cache with a strip of weights.
constexpr Size block_bytes = 16 * 1024;
// Unless a block has so many tiles of pixels, fetching the weights again costs more than the cache saves.
constexpr Size fewest_dense_tiles = 8;

}  // namespace

QuantizedConvolution::QuantizedConvolution(const Target& target, const ConvolutionGeometry& shape,
                                           const ByteOperands& operands, std::optional<Rescaling> rescaling)
    : kernels_(byte_kernels_for<ByteProductKernels>(target)),
      shape_((shape.check(), shape)),
      rescaling_(std::move(rescaling)),
      is_depthwise_(shape.groups > 1 && shape.input_channels == shape.groups && shape.output_channels == shape.groups),
      per_sample_(operands.per_sample),
      method_(is_depthwise_ ? kernels_.depthwise : kernels_.dense),
      flip_(operands.input_is_signed == kernels_.stages_signed ? 0 : 128),
      matrices_(is_depthwise_ ? 1 : shape.groups),
      columns_(shape.output_channels / matrices_),
      layers_(ceil_div(product({shape.depth.kernel, shape.height.kernel}), kernels_.group)),
      pixel_bytes_(product({shape.input_channels, kernels_.staged_bytes, is_depthwise_ ? kernels_.group : 1})) {
  require(std::ssize(operands.weight_offsets) == shape.output_channels, "the weights' offsets do not fit the channels");
  require(!rescaling_ || (rescaling_->can_be_fused() && rescaling_->channels() == shape.output_channels),
          "the rescaling does not suit the layer");
  variant = std::string(is_depthwise_ ? "depthwise_int8_" : "int8_") + kernels_.name;

  const Size depth = product({shape.taps(), shape.input_channels / shape.groups});
  const double vectors = double(shape.output_pixels()) * double(ceil_div(shape.output_channels, kernels_.width));
  threads_ = threads_for(target, vectors * double(depth / kernels_.group + 6));
  choose_blocks(ceil_div(columns_, method_.strip));

  const Size span = shape.width.span(blocking_.block_columns);
  line_bytes_ = product({span, pixel_bytes_});
  padding_.assign(product({span, shape.input_channels}), std::byte(operands.input_offset));
  const Size lines = is_depthwise_ ? product({blocking_.block_rows, layers_})
                                   : product({shape.depth.kernel, shape.height.span(blocking_.block_rows)});
  staged_ = reserve<std::byte>(sum({product({lines, line_bytes_}), ByteProductKernels::overshoot_bytes}), threads_);
  for (Size y = 0; y < blocking_.block_rows; ++y) {
    const Size line = y * (is_depthwise_ ? layers_ : shape.height.stride);
    for (Size x = 0; x < blocking_.block_columns; ++x) {
      row_bytes_.push_back(line * line_bytes_ + x * shape.width.stride * pixel_bytes_);
    }
  }

  const Size matrices = product({matrices_, per_sample_ ? shape.batch : 1});
  const int staged_offset = operands.input_offset + (operands.input_is_signed ? flip_ : -flip_);
  PackByteWeights::Shape packed{matrices, columns_, depth, method_.strip,
                                is_depthwise_ ? depthwise_steps() : dense_steps()};
  packer_ = std::make_shared<PackByteWeights>(kernels_, operands, std::move(packed), staged_offset);
  const std::vector<Size> one_pass = step_bytes_;
  for (Size pass = 1; pass < packer_->passes(); ++pass)
    step_bytes_.insert(step_bytes_.end(), one_pass.begin(), one_pass.end());

  input_bytes = {product({shape.input_pixels(), shape.input_channels}), packed_bytes()};
  output_bytes = {product({shape.output_pixels(), shape.output_channels, rescaling_ ? 1 : 4})};
}

void QuantizedConvolution::choose_blocks(Size strips) {
  const Size slices = product({shape_.batch, shape_.depth.outputs()});
  const Size rows = shape_.height.outputs(), columns = shape_.width.outputs(), pixels = product({rows, columns});
  const Size lines = is_depthwise_ ? layers_ : product({shape_.depth.kernel, shape_.height.stride});
  const Size fewest = method_.tile_rows * (is_depthwise_ ? 2 : fewest_dense_tiles);
  const Size fitting = block_bytes / product({lines, shape_.width.stride, pixel_bytes_});
  Size blocks = std::max<Size>(pixels / std::max(fitting, fewest), 1);

  // Threads share out the pixels, or the columns where those outnumber them and so hold most of the memory.
  const bool shares_columns =
      !is_depthwise_ && slices * blocks < 4 * threads_ && slices * pixels < columns_ && strips > 1;
  part_columns_ = (shares_columns ? ceil_div(strips, threads_) : strips) * method_.strip;
  if (!shares_columns && slices < threads_) blocks = round_up(blocks, threads_);

  if (blocks <= rows) {
    blocking_ = {slices, rows, columns, ceil_div(rows, blocks), columns};
  } else {
    const Size length = round_up(ceil_div(columns, ceil_div(blocks, rows)), method_.tile_rows);
    blocking_ = {slices, rows, columns, 1, std::min(length, columns)};
  }
}

std::vector<Size> QuantizedConvolution::dense_steps() {
  const auto& [batch, depth, height, width, channels, filters, groups] = shape_;
  // The taps along a row are adjacent in memory, unless a dilation or other groups come between.
  const Size joined = groups == 1 && width.dilation == 1 ? width.kernel : 1, run = joined * channels / groups;
  std::vector<Size> members;
  for (Size tap = 0; tap < shape_.taps(); tap += joined) {
    const Size x = tap % width.kernel, y = tap / width.kernel % height.kernel, z = tap / width.kernel / height.kernel;
    const Size line = z * height.span(blocking_.block_rows) + y * height.dilation;
    for (Size i = 0; i < round_up(run, kernels_.group); ++i) {
      if (i % kernels_.group == 0) {
        step_bytes_.push_back(line * line_bytes_ + x * width.dilation * pixel_bytes_ + i * kernels_.staged_bytes);
      }
      members.push_back(i < run ? tap * (channels / groups) + i : PackByteWeights::unused);
    }
  }
  return members;
}

std::vector<Size> QuantizedConvolution::depthwise_steps() {
  const ConvolutionAxis& width = shape_.width;
  std::vector<Size> members;
  for (Size layer = 0; layer < layers_; ++layer) {
    for (Size x = 0; x < width.kernel; ++x) {
      step_bytes_.push_back(layer * line_bytes_ + x * width.dilation * pixel_bytes_);
      for (Size i = 0; i < kernels_.group; ++i) {
        const Size tap = (layer * kernels_.group + i) * width.kernel + x;
        members.push_back(tap < shape_.taps() ? tap : PackByteWeights::unused);
      }
    }
  }
  return members;
}

// Goes from left to right, since each call may write past its end. A row is null if it is padding.
void QuantizedConvolution::stage_line(const std::byte* const* rows, const Blocking::Block& block,
                                      std::byte* staged) const {
  const Size channels = shape_.input_channels;
  Size position = block.column * shape_.width.stride;
  const Size end = position + shape_.width.span(block.columns);
  for (auto run = shape_.width.source.run_at(position); position < end; ++run) {
    const Size pixels = std::min(run->position + run->length, end) - position;
    const auto start_of = [&](const std::byte* row) {
      const bool is_inside = row && run->index != IndexTable::outside;
      return is_inside ? row + (run->index + position - run->position) * channels : padding_.data();
    };
    if (is_depthwise_) {
      const std::byte* starts[ByteProductKernels::largest_group];
      std::transform(rows, rows + kernels_.group, starts, start_of);
      kernels_.stage_interleaved(starts, pixels * channels, flip_, staged);
    } else {
      kernels_.stage(start_of(rows[0]), pixels * channels, flip_, staged);
    }
    position += pixels, staged += pixels * pixel_bytes_;
  }
}

void QuantizedConvolution::stage(const std::byte* input, const Blocking::Block& block, std::byte* staged) const {
  const ConvolutionAxis &depth = shape_.depth, &height = shape_.height;
  const Size slices = depth.outputs(), sample = block.outer / slices, front = block.outer % slices * depth.stride;
  const auto row_at = [&](Size z, Size y) {
    return shape_.input_row(input, sample, front + z * depth.dilation, block.row * height.stride + y);
  };
  if (!is_depthwise_) {
    for (Size z = 0; z < depth.kernel; ++z, staged += height.span(blocking_.block_rows) * line_bytes_) {
      for (Size y = 0; y < height.span(block.rows); y += height.kernel == 1 ? height.stride : 1) {
        const std::byte* row = row_at(z, y);
        stage_line(&row, block, staged + y * line_bytes_);
      }
    }
    return;
  }
  for (Size row = 0; row < block.rows; ++row) {
    for (Size layer = 0, z = 0, y = 0; layer < layers_; ++layer, staged += line_bytes_) {
      const std::byte* rows[ByteProductKernels::largest_group];
      for (Size i = 0; i < kernels_.group; ++i) {
        rows[i] = z < depth.kernel ? row_at(z, row * height.stride + y * height.dilation) : nullptr;
        if (++y == height.kernel) y = 0, ++z;
      }
      stage_line(rows, block, staged);
    }
  }
}

void QuantizedConvolution::multiply(const Call& call, const Blocking::Block& block, Size part,
                                    const std::byte* staged) const {
  const Size pixel = (block.outer * blocking_.rows + block.row) * blocking_.columns + block.column;
  const Size column = part * part_columns_, steps = std::ssize(step_bytes_);
  const Size first_matrix = per_sample_ ? block.outer / shape_.depth.outputs() * matrices_ : 0;
  for (Size matrix = 0; matrix < matrices_; ++matrix, staged += pixel_bytes_ / matrices_) {
    const std::int8_t* packed = call.input<std::int8_t>(1) + (first_matrix + matrix) * packer_->matrix_bytes();
    const Size channel = matrix * columns_ + column;
    method_.multiply({.staged = staged,
                      .row_bytes = row_bytes_.data(),
                      .rows = block.rows * block.columns,
                      .step_bytes = step_bytes_.data(),
                      .steps = steps,
                      .weights = packed + packer_->bias_bytes() + column * steps * kernels_.group,
                      .biases = reinterpret_cast<const std::int32_t*>(packed) + column,
                      .columns = std::min(part_columns_, columns_ - column),
                      .scales = rescaling_ ? rescaling_->from(channel) : ChannelScales{},
                      .output = call.outputs[0] + (pixel * shape_.output_channels + channel) * (rescaling_ ? 1 : 4),
                      .output_stride = shape_.output_channels});
  }
}

Failure QuantizedConvolution::run(const Call& call) const {
  const Size parts = ceil_div(columns_, part_columns_);
  parallel_for(threads_, blocking_.tasks() * parts, [&](Size task, int worker) {
    const Blocking::Block block = blocking_.at(task / parts);
    stage(call.inputs[0], block, staged_.of(call, worker));
    multiply(call, block, task % parts, staged_.of(call, worker));
  });
  return nullptr;
}

}  // namespace armnn_py
