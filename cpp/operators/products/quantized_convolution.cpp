#include "operators/products/quantized_convolution.hpp"

#include <numeric>

#include "operators/core/byte_dispatch.hpp"

namespace armnn_py {
namespace {

// A block's staged input shares the first-level cache with a strip of weights.
constexpr Size block_bytes = 16 * 1024;
// The stack stays in the cache of its own core from layer to layer, which a model's scratch does not.
constexpr Size stack_bytes = 40 * 1024;
// The cost of rescaling and storing a vector, in steps.
constexpr Size finishing_steps = 6;
// Unless a block has so many pixels, fetching the weights again costs more than the cache saves.
constexpr Size fewest_dense_pixels = 48, fewest_depthwise_pixels = 16;
// Each block of Winograd's tiles transforms the weights again, and its own inputs should stay in the second-level
// cache.
constexpr Size tiled_elements = 4096, fewest_tiles = 16, most_tiles = 32;

bool is_depthwise(const ConvolutionGeometry& shape) {
  return shape.groups > 1 && shape.input_channels == shape.groups && shape.output_channels == shape.groups;
}

bool suits_winograd(const ConvolutionGeometry& shape) {
  const auto is_plain = [](const ConvolutionAxis& axis) {
    return axis.kernel == 3 && axis.stride * axis.dilation == 1;
  };
  return is_plain(shape.height) && is_plain(shape.width) && shape.depth.kernel == 1 && shape.groups == 1 &&
         shape.input_channels % ByteTiles::multiple == 0 && shape.output_channels % ByteTiles::multiple == 0;
}

// The weights are packed for these kernels, so the choice does not go by the input's extent.
const ByteProductKernels& kernels_suiting(const Target& target, const ConvolutionGeometry& shape) {
  shape.check();
  const Size depth = shape.taps() * shape.group_inputs();
  if (is_depthwise(shape)) return matrix_kernels_for<ByteProductKernels>(target);
  // i8mm has to reorder the sums, and the paired build to try its steps. A short product does not earn that back.
  if (depth < 16) return dot_kernels_for<ByteProductKernels>(target);
  const bool is_deep = depth >= 128 && shape.group_inputs() >= 16 && !suits_winograd(shape);
  return is_deep ? deep_kernels_for<ByteProductKernels>(target) : matrix_kernels_for<ByteProductKernels>(target);
}

}  // namespace

QuantizedConvolution::QuantizedConvolution(const Target& target, const QuantizedConvolutionSpec& spec,
                                           bool offset_varies)
    : kernels_(kernels_suiting(target, spec.geometry)),
      winograd_(byte_kernels_for<ByteWinogradKernels>(target)),
      shape_(spec.geometry),
      is_depthwise_(is_depthwise(shape_)),
      per_sample_(spec.operands.per_sample),
      method_(is_depthwise_ ? kernels_.depthwise : kernels_.dense),
      is_signed_(spec.operands.input_is_signed),
      flip_(spec.operands.input_is_signed == kernels_.stages_signed ? 0 : 128),
      offset_(spec.operands.input_offset),
      matrices_(is_depthwise_ ? 1 : shape_.groups),
      filters_(shape_.output_channels / matrices_),
      fold_(cheapest_fold(spec.width_multiple)),
      columns_(fold_ * filters_),
      layers_(ceil_div(product({shape_.depth.kernel, shape_.height.kernel}), method_.group)),
      pixel_bytes_(product({shape_.input_channels, kernels_.staged_bytes, is_depthwise_ ? method_.group : 1})),
      is_staged_(needs_staging()),
      is_tiled_(winograd_.multiply && pays_for_tiles(spec.operands)) {
  const auto& [shape, operands, rescaling, width_multiple] = spec;
  require(!rescaling || (rescaling->can_be_fused() &&
                         (rescaling->channels() == 1 || rescaling->channels() == shape.output_channels)),
          "the rescaling does not suit the layer");
  require(!rescaling || !is_depthwise_ || rescaling->arithmetic != Arithmetic::float64, "float64 is for dense layers");
  if (rescaling) rescaling_.emplace(*rescaling, fold_ * shape.output_channels / rescaling->channels());
  variant = std::string(is_depthwise_ ? "depthwise_int8_" : "int8_") + (is_tiled_ ? "winograd" : kernels_.name);

  const double vectors = double(shape.output_pixels() / fold_) * double(matrices_ * ceil_div(columns_, kernels_.width));
  threads_ = byte_threads_for(target, vectors * double(steps_for(fold_) + finishing_steps));
  const Size strips = ceil_div(columns_, method_.strip);
  is_tiled_ ? choose_blocks_of_tiles(strips) : choose_blocks(strips);

  line_bytes_ =
      product({is_staged_ ? shape.width.span(blocking_.block_columns) : shape.width.source.input_size, pixel_bytes_});
  if (!shape.depth.source.is_identity() || !shape.height.source.is_identity()) {
    padding_bytes_ = product({shape.width.source.input_size, shape.input_channels});
    padding_row_ = reserve<std::byte>(padding_bytes_);
  }
  runs_ = reserve<ByteLine::Run>(std::min(shape.width.source.most_runs(), shape.width.span(blocking_.block_columns)),
                                 threads_);
  const Size lines = is_depthwise_ ? product({blocking_.block_rows, layers_})
                                   : product({shape.depth.kernel, shape.height.span(blocking_.block_rows)});
  const Size staged_bytes = sum({product({lines, line_bytes_}), ByteProductKernels::overshoot_bytes});
  if (is_staged_ && staged_bytes > stack_bytes) staged_ = reserve<std::byte>(staged_bytes, threads_);
  row_bytes_.reserve(blocking_.block_rows * ceil_div(blocking_.block_columns, fold_));
  for (Size y = 0; y < blocking_.block_rows; ++y) {
    const Size line = y * (is_depthwise_ ? layers_ : shape.height.stride);
    for (Size x = 0; x < blocking_.block_columns; x += fold_) {
      row_bytes_.push_back(line * line_bytes_ + x * shape.width.stride * pixel_bytes_);
    }
  }

  const Size matrices = product({matrices_, per_sample_ ? shape.batch : 1});
  const Size depth = product({shape.taps(), shape.input_channels / shape.groups});
  std::function<Sizes()> members = is_depthwise_ ? depthwise_steps() : dense_steps();
  const Size steps = std::ssize(step_bytes_);
  PackByteWeights::Shape packed{.channels = shape.output_channels,
                                .matrices = matrices,
                                .filters = filters_,
                                .depth = depth,
                                .group = method_.group,
                                .strip = method_.strip,
                                .may_sum_rows = may_sum_rows(),
                                .phases = fold_,
                                .steps = steps,
                                .members = std::move(members)};
  packer_ =
      std::make_shared<PackByteWeights>(kernels_, operands, std::move(packed), offset_varies ? 1 : staged(offset_));
  if (offset_varies) biases_ = reserve<std::int32_t>(product({matrices_, round_up(columns_, kernels_.width)}));
  packer = {packer_, layout_of(operands)};
  if (packer_->sums_rows()) row_sums_ = reserve<std::int32_t>(std::ssize(row_bytes_) * kernels_.width, threads_);
  step_bytes_.resize(steps * packer_->passes());
  for (Size pass = 1; pass < packer_->passes(); ++pass) std::copy_n(&step_bytes_[0], steps, &step_bytes_[pass * steps]);
  const Size tiles =
      ceil_div(blocking_.block_rows, ByteTiles::side) * ceil_div(blocking_.block_columns, ByteTiles::side);
  for_kernel_ = reserve<std::byte>(is_tiled_ ? winograd_.scratch_bytes(tiles, shape.input_channels)
                                             : (std::ssize(step_bytes_) + 1) * kernels_.scratch_per_step,
                                   threads_);

  input_bytes = {product({shape.input_pixels(), shape.input_channels}), packer_->output_bytes[0]};
  output_bytes = {product({shape.output_pixels(), shape.output_channels, rescaling_ ? 1 : 4})};
}

// All that the packed weights depend on, which leaves out the input's extent.
Sizes QuantizedConvolution::layout_of(const ByteOperands& operands) const {
  Sizes layout;
  layout.reserve(20 + operands.weight_offsets.size());
  layout.insert(layout.end(), {fold_, biases_.has_value(), shape_.groups, shape_.input_channels, shape_.output_channels,
                               per_sample_ ? shape_.batch : 1});
  layout.insert(layout.end(), {operands.input_is_signed, operands.input_offset, operands.weights_are_signed,
                               operands.gain, operands.has_bias, operands.has_compensation});
  for (const ConvolutionAxis* axis : {&shape_.depth, &shape_.height, &shape_.width}) {
    layout.insert(layout.end(), {axis->kernel, axis->stride, axis->dilation});
  }
  layout.insert(layout.end(), operands.weight_offsets.begin(), operands.weight_offsets.end());
  return layout;
}

// The input can be read where it lies if it has the form that the CPU multiplies, and no step reaches past a window.
bool QuantizedConvolution::needs_staging() const {
  const bool is_same = flip_ == 0 && kernels_.staged_bytes == 1 && !shape_.is_padded() && shape_.depth.kernel == 1;
  return is_depthwise_ || !is_same || shape_.group_inputs() % method_.group != 0;
}

// Taking the taps along a row to be adjacent.
Size QuantizedConvolution::steps_for(Size fold) const {
  const Size rows = product({shape_.depth.kernel, shape_.height.kernel});
  if (is_depthwise_) return product({ceil_div(rows, method_.group), shape_.width.kernel});
  const Size taps = sum({shape_.width.kernel, product({fold - 1, shape_.width.stride})});
  return product({rows, ceil_div(product({taps, shape_.input_channels / shape_.groups}), method_.group)});
}

Size QuantizedConvolution::cheapest_fold(Size width_multiple) const {
  require(width_multiple > 0 && shape_.width.outputs() % width_multiple == 0,
          "width_multiple does not divide the width");
  if (is_depthwise_ ? shape_.width.stride > 1 : matrices_ > 1 || shape_.width.dilation > 1) return 1;
  const auto cost = [&](Size fold) {
    return double(ceil_div(fold * filters_, kernels_.width)) * double(steps_for(fold) + finishing_steps) / double(fold);
  };
  const Size widest = std::max(3 * kernels_.width, is_depthwise_ ? method_.strip : 0);
  Size best = 1;
  for (Size fold = 2; width_multiple % fold == 0 && fold * filters_ <= widest; fold *= 2) {
    // A depthwise layer loses nothing by it, and stores whole strips.
    if (is_depthwise_ ? cost(fold) <= cost(best) : cost(fold) < cost(best)) best = fold;
  }
  return best;
}

// Costs count the products of one channel and filter. The weights' transform is worth two and a half tiles.
bool QuantizedConvolution::pays_for_tiles(const ByteOperands& operands) const {
  const int zero = operands.weight_flip();
  const bool has_offsets = std::ranges::any_of(operands.weight_offsets, [=](int offset) { return offset != zero; });
  if (!suits_winograd(shape_) || operands.gain != 1 || (has_offsets && !may_sum_rows())) return false;
  const Size rows = shape_.height.outputs(), columns = shape_.width.outputs();
  const double tiles = double(ceil_div(rows, ByteTiles::side)) * double(ceil_div(columns, ByteTiles::side));
  return (1.3 * tiles + 2.5) * ByteTiles::points < 9 * double(rows) * double(columns);
}

void QuantizedConvolution::choose_blocks_of_tiles(Size strips) {
  const Size slices = product({shape_.batch, shape_.depth.outputs()});
  const Size rows = shape_.height.outputs(), columns = shape_.width.outputs();
  const Size down = ceil_div(rows, ByteTiles::side), across = ceil_div(columns, ByteTiles::side);
  const Size most = std::clamp(tiled_elements / shape_.input_channels, fewest_tiles, most_tiles);
  const Size block_across = ceil_div(across, ceil_div(across, most));
  const Size block_down = ceil_div(down, ceil_div(down, most / block_across));
  blocking_ = {slices, rows, columns, std::min(block_down * ByteTiles::side, rows),
               std::min(block_across * ByteTiles::side, columns)};
  const bool shares_columns = blocking_.tasks() < 4 * threads_ && blocking_.tasks() % threads_ != 0;
  part_columns_ = ceil_div(strips, shares_columns ? threads_ : 1) * method_.strip;
}

void QuantizedConvolution::choose_blocks(Size strips) {
  const Size slices = product({shape_.batch, shape_.depth.outputs()});
  const Size rows = shape_.height.outputs(), columns = shape_.width.outputs(), pixels = product({rows, columns});
  const Size lines = is_depthwise_ ? layers_ : product({shape_.depth.kernel, shape_.height.stride});
  const Size fewest =
      fold_ * (is_depthwise_ ? fewest_depthwise_pixels : round_up(fewest_dense_pixels, method_.tile_rows));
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
    const Size length = round_up(ceil_div(columns, ceil_div(blocks, rows)), fold_ * method_.tile_rows);
    blocking_ = {slices, rows, columns, 1, std::min(length, columns)};
  }
}

std::function<Sizes()> QuantizedConvolution::dense_steps() {
  const ConvolutionAxis &height = shape_.height, &width = shape_.width;
  // The taps along a row are adjacent in memory, unless a dilation or other groups come between.
  const Size joined = shape_.groups == 1 && width.dilation == 1 ? width.kernel : 1;
  const Size runs = shape_.taps() / joined, run = joined * shape_.group_inputs();
  const Size pixel = fold_ > 1 ? width.stride * shape_.input_channels : 0;
  const Size steps = ceil_div(run + (fold_ - 1) * pixel, method_.group), step = method_.group * kernels_.staged_bytes;
  step_bytes_.resize(table_size(product({runs, steps})));
  Size* next = step_bytes_.data();
  for (Size z = 0; z < shape_.depth.kernel; ++z) {
    for (Size y = 0; y < height.kernel; ++y) {
      const Size line = z * height.span(blocking_.block_rows) + y * height.dilation;
      for (Size x = 0; x < width.kernel; x += joined) {
        const Size first = line * line_bytes_ + x * width.dilation * pixel_bytes_;
        for (Size i = 0; i < steps; ++i) *next++ = first + i * step;
      }
    }
  }
  return [=, fold = fold_, places = steps * method_.group] {
    Sizes members(fold * runs * places, PackByteWeights::unused);
    for (Size phase = 0; phase < fold; ++phase) {
      for (Size i = 0; i < runs; ++i) {
        const auto first = members.begin() + (phase * runs + i) * places + phase * pixel;
        std::iota(first, first + run, i * run);
      }
    }
    return members;
  };
}

std::function<Sizes()> QuantizedConvolution::depthwise_steps() {
  const Size columns = shape_.width.kernel;
  step_bytes_.reserve(layers_ * columns);
  for (Size layer = 0; layer < layers_; ++layer) {
    for (Size x = 0; x < columns; ++x)
      step_bytes_.push_back(layer * line_bytes_ + x * shape_.width.dilation * pixel_bytes_);
  }
  return [columns, fold = fold_, layers = layers_, group = method_.group, taps = shape_.taps()] {
    Sizes members;
    for (Size step = 0; step < fold * layers * columns; ++step) {
      for (Size i = 0; i < group; ++i) {
        const Size tap = (step / columns % layers * group + i) * columns + step % columns;
        members.push_back(tap < taps ? tap : PackByteWeights::unused);
      }
    }
    return members;
  };
}

ByteLine QuantizedConvolution::line_under(const Blocking::Block& block, ByteLine::Run* runs, int padding) const {
  const ConvolutionAxis& width = shape_.width;
  const Size channels = shape_.input_channels;
  Size count = 0;
  width.source.for_each_run(block.column * width.stride, width.span(block.columns), [&](Size, Size index, Size length) {
    runs[count++] = {index == IndexTable::outside ? ByteLine::outside : index * channels, length * channels};
  });
  return {runs, count, padding, flip_};
}

void QuantizedConvolution::stage(const Call& call, const Blocking::Block& block, const ByteLine& line,
                                 std::byte* staged) const {
  const ConvolutionAxis &depth = shape_.depth, &height = shape_.height;
  const Size slices = depth.outputs(), sample = block.outer / slices, front = block.outer % slices * depth.stride;
  const auto row_at = [&](Size z, Size y) {
    const std::byte* row =
        shape_.input_row(call.inputs[0], sample, front + z * depth.dilation, block.row * height.stride + y);
    return row ? row : padding_row_.of(call);
  };
  if (!is_depthwise_) {
    for (Size z = 0; z < depth.kernel; ++z, staged += height.span(blocking_.block_rows) * line_bytes_) {
      for (Size y = 0, end = height.span(block.rows); y < end; y += height.kernel == 1 ? height.stride : 1) {
        const std::byte* row = row_at(z, y);
        method_.stage_line(line, &row, staged + y * line_bytes_);
      }
    }
    return;
  }
  for (Size row = 0; row < block.rows; ++row) {
    for (Size layer = 0, z = 0, y = 0; layer < layers_; ++layer, staged += line_bytes_) {
      const std::byte* rows[ByteProductKernels::largest_group] = {};
      for (Size i = 0; i < method_.group; ++i) {
        // Beyond the kernel the weights are zero, so any row will do.
        rows[i] = z < depth.kernel ? row_at(z, row * height.stride + y * height.dilation) : rows[0];
        if (++y == height.kernel) y = 0, ++z;
      }
      method_.stage_line(line, rows, staged);
    }
  }
}

const std::byte* QuantizedConvolution::corner_of(const Call& call, const Blocking::Block& block) const {
  const Size slices = shape_.depth.outputs(), z = block.outer % slices * shape_.depth.stride;
  return shape_.input_row(call.inputs[0], block.outer / slices, z, block.row * shape_.height.stride) +
         block.column * shape_.width.stride * pixel_bytes_;
}

void QuantizedConvolution::multiply(const Call& call, const Blocking::Block& block, Size part, int worker,
                                    const std::byte* staged) const {
  const Size pixel = (block.outer * blocking_.rows + block.row) * blocking_.columns + block.column;
  const Size column = part * part_columns_, steps = std::ssize(step_bytes_);
  const Size first_matrix = per_sample_ ? block.outer / shape_.depth.outputs() * matrices_ : 0;
  for (Size matrix = 0; matrix < matrices_; ++matrix, staged += pixel_bytes_ / matrices_) {
    const PackByteWeights::Layout& layout = packer_->layout();
    const std::int8_t* packed = call.input<std::int8_t>(1) + (first_matrix + matrix) * layout.end;
    const auto words_at = [&](Size start) { return reinterpret_cast<const std::int32_t*>(packed + start); };
    const Size channel = matrix * columns_ + column;
    ByteProduct product{
        .staged = staged,
        .row_bytes = row_bytes_.data(),
        .rows = block.rows * block.columns / fold_,
        .step_bytes = step_bytes_.data(),
        .steps = steps,
        .weights = packed + layout.strips + column * steps * method_.group,
        .biases = (biases_ ? biases_->of(call) + matrix * round_up(columns_, kernels_.width) : words_at(0)) + column,
        .columns = std::min(part_columns_, columns_ - column),
        .pairs_fit = packed[layout.pairs_fit] != 0,
        .scales = rescaling_ ? rescaling_->from(channel) : ChannelScales{},
        .output = call.outputs[0] + (pixel * shape_.output_channels + channel) * (rescaling_ ? 1 : 4),
        .output_stride = fold_ * shape_.output_channels,
        .scratch = for_kernel_.of(call, worker)};
    if (packer_->sums_rows()) product.weight_offsets = words_at(layout.offsets) + column;
    if (is_tiled_) return multiply_tiles(call, block, product, channel);
    if (packer_->sums_rows()) {
      ByteProduct ones = product;
      ones.weights = packed + layout.ones, ones.biases = words_at(layout.zeros), ones.scales = {};
      ones.columns = ones.output_stride = kernels_.width, ones.output = row_sums_.of(call, worker);
      method_.multiply(ones);
      product.row_sums = row_sums_.of(call, worker);
    }
    method_.multiply(product);
    finish(call, product, channel);
  }
}

void QuantizedConvolution::multiply_tiles(const Call& call, const Blocking::Block& block, ByteProduct product,
                                          Size column) const {
  winograd_.multiply(product, {block.rows, block.columns, blocking_.columns, shape_.input_channels, line_bytes_});
  std::byte* const corner = static_cast<std::byte*>(product.output);
  product.rows = block.columns;
  for (Size row = 0; row < block.rows; ++row) {
    product.output = corner + row * blocking_.columns * product.output_stride * (rescaling_ ? 1 : 4);
    finish(call, product, column);
  }
}

int QuantizedConvolution::staged(int offset) const { return offset + (is_signed_ ? flip_ : -flip_); }

// The packed biases are then those of an offset of 1.
void QuantizedConvolution::make_biases(const Call& call, int input_offset) const {
  const Size count = round_up(columns_, kernels_.width);
  for (Size matrix = 0; matrix < matrices_; ++matrix) {
    const auto* first = reinterpret_cast<const std::uint32_t*>(call.inputs[1] + matrix * packer_->layout().end);
    std::transform(
        first, first + count, biases_->of(call) + matrix * count,
        [factor = std::uint32_t(staged(input_offset))](std::uint32_t each) { return std::int32_t(each * factor); });
  }
}

Failure QuantizedConvolution::run(const Call& call) const {
  convolve(call, offset_);
  return nullptr;
}

void QuantizedConvolution::convolve(const Call& call, int input_offset) const {
  if (biases_) make_biases(call, input_offset);
  const Size parts = ceil_div(columns_, part_columns_);
  std::fill_n(padding_row_.of(call), padding_bytes_, std::byte(input_offset));
  parallel_for(threads_, blocking_.tasks() * parts, [&](Size task, int worker) {
    const Blocking::Block block = blocking_.at(task / parts);
    if (!is_staged_) return multiply(call, block, task % parts, worker, corner_of(call, block));
    alignas(cache_line) std::byte on_stack[stack_bytes];
    std::byte* staged = staged_ ? staged_->of(call, worker) : on_stack;
    stage(call, block, line_under(block, runs_.of(call, worker), input_offset), staged);
    multiply(call, block, task % parts, worker, staged);
  });
}

}  // namespace armnn_py
