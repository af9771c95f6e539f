#include "operators/normalization/layer_norm.hpp"

#include <cmath>
#include <limits>

#include "kernels/norm_range.hpp"

namespace armnn_py {
namespace {

constexpr double least_double = std::numeric_limits<double>::min();
constexpr float largest_float = std::numeric_limits<float>::max();
constexpr Size task_elements = 16 * 1024;
// These two decide the order of the sums over rows: changing them changes bits.
constexpr Size most_block_rows = NormRows::most;
constexpr Size most_segments = 32;

void read_moments(const float* mean, const float* variance, Size count, Moments* moments) {
  for (Size row = 0; row < count; ++row) moments[row] = {mean[row], variance[row]};
}

}  // namespace

LayerNorm::LayerNorm(const Target& target, const LayerNormSpec& spec)
    : kernels_(for_type(kernels_for<LayerNormKernels>(target).by_type, spec.matrix.type)),
      matrix_(spec.matrix),
      statistics_(spec.statistics) {
  variant = spec.matrix.centred ? "rows" : "rms";
  input_bytes = {spec.matrix.bytes(), product({spec.matrix.width, 4}), product({spec.matrix.width, 4})};
  output_bytes = {spec.matrix.bytes()};
  if (spec.statistics != Statistics::unseen) {
    auto& side = spec.statistics == Statistics::given ? input_bytes : output_bytes;
    side.insert(side.end(), 2, product({spec.matrix.rows, 4}));
  }
  const Size width = std::max<Size>(spec.matrix.width, 1);
  block_rows_ = std::min(ceil_div(NormRows::cached_elements, width), most_block_rows);
  task_rows_ = round_up(ceil_div(task_elements, width), block_rows_);
  threads_ = threads_for(target, double(spec.matrix.rows * width) / 2);
}

Failure LayerNorm::run(const Call& call) const {
  const bool streams = matrix_.type == ElementType::float32 && output_bytes[0] >= streaming_bytes / 2 &&
                       call.outputs[0] != call.inputs[0] && std::uintptr_t(call.outputs[0]) % 4 == 0;
  parallel_for(threads_, ceil_div(matrix_.rows, task_rows_), [&](Size task, int) {
    Moments moments[most_block_rows];
    for (Size row = task * task_rows_; row < std::min(matrix_.rows, (task + 1) * task_rows_); row += block_rows_) {
      const NormRows block = matrix_.block(call.inputs[0], row, block_rows_);
      std::byte* output = call.outputs[0] + matrix_.bytes_before(row);
      if (statistics_ == Statistics::given) {
        read_moments(call.input(3) + row, call.input(4) + row, block.count, moments);
      } else {
        kernels_.measure(block, streams ? block.input : output, moments);
      }
      kernels_.apply(block, moments, call.input(1), call.input(2), output, streams);
      for (Size i = 0; statistics_ == Statistics::written && i < block.count; ++i) {
        call.output(1)[row + i] = float(moments[i].mean);
        call.output(2)[row + i] = float(moments[i].variance);
      }
    }
    if (streams) kernels_.finish_streaming();
  });
  return nullptr;
}

LayerNormBackward::LayerNormBackward(const Target& target, const LayerNormBackwardSpec& spec)
    : kernels_(for_type(kernels_for<LayerNormKernels>(target).by_type, spec.matrix.type)),
      matrix_(spec.matrix),
      constant_statistics_(spec.constant_statistics),
      trains_(spec.trains) {
  variant = spec.trains ? "backward" : "backward_data";
  const Size per_column = product({spec.matrix.width, 4}), per_row = product({spec.matrix.rows, 4});
  input_bytes = {spec.matrix.bytes(), spec.matrix.bytes(), per_column, per_row, per_row};
  output_bytes = {spec.matrix.bytes()};
  if (spec.trains) output_bytes.insert(output_bytes.end(), 2, per_column);

  // Even no rows make one segment, whose sums are zero.
  const Size rows = std::max<Size>(spec.matrix.rows, 1);
  segment_rows_ = round_up(ceil_div(rows, most_segments), most_block_rows);
  segments_ = ceil_div(rows, segment_rows_);
  sum_count_ = spec.trains ? 2 * round_up(spec.matrix.width, cache_line / 4) : 0;
  threads_ = threads_for(target, double(spec.matrix.rows * spec.matrix.width));
  block_sums_ = reserve<float>(sum_count_, threads_);
  segment_sums_ = reserve<double>(sum_count_, int(segments_));
}

void LayerNormBackward::run_segment(const Call& call, Size segment, int worker) const {
  float* sums = block_sums_.of(call, worker);
  double* totals = segment_sums_.of(call, int(segment));
  std::fill_n(totals, sum_count_, 0.0);
  Moments moments[most_block_rows];
  const Size end = std::min(matrix_.rows, (segment + 1) * segment_rows_);
  for (Size row = segment * segment_rows_; row < end; row += most_block_rows) {
    const NormRows block = matrix_.block(call.inputs[0], row, most_block_rows);
    const Size start = matrix_.bytes_before(row);
    read_moments(call.input(3) + row, call.input(4) + row, block.count, moments);
    std::fill_n(sums, sum_count_, 0.0f);
    kernels_.backward(
        block, moments, constant_statistics_, call.input(2),
        {call.inputs[1] + start, call.outputs[0] + start, trains_ ? sums : nullptr, sums + sum_count_ / 2});
    for (Size i = 0; i < sum_count_; ++i) totals[i] += sums[i];
  }
}

Failure LayerNormBackward::run(const Call& call) const {
  parallel_for(threads_, segments_, [&](Size segment, int worker) { run_segment(call, segment, worker); });
  if (!trains_) return nullptr;
  double* totals = segment_sums_.of(call);
  for (int segment = 1; segment < segments_; ++segment) {
    const double* part = segment_sums_.of(call, segment);
    for (Size i = 0; i < sum_count_; ++i) totals[i] += part[i];
  }
  std::copy_n(totals, matrix_.width, call.output(1));
  std::copy_n(totals + sum_count_ / 2, matrix_.width, call.output(2));
  return nullptr;
}

GroupNorm::GroupNorm(const Target& target, const GroupNormSpec& spec)
    : kernels_(for_type(kernels_for<LayerNormKernels>(target).by_type, spec.matrix.type)),
      planar_(for_type(kernels_for<InstanceNormKernels>(target).by_type, spec.matrix.type).planar),
      matrix_(spec.matrix),
      groups_(spec.groups),
      group_channels_(spec.group_channels),
      activation_(spec.activation) {
  const Size per_channel = product({spec.groups, spec.group_channels, 4});
  require(per_channel > 0 && spec.matrix.width % spec.group_channels == 0, "the channels do not divide a group");
  variant = "channels_first";
  input_bytes = {spec.matrix.bytes(), per_channel, per_channel};
  output_bytes = {spec.matrix.bytes()};
  threads_ = threads_for(target, double(spec.matrix.rows * spec.matrix.width) / 2);
}

Failure GroupNorm::run(const Call& call) const {
  const Size positions = matrix_.width / group_channels_;
  parallel_for(threads_, matrix_.rows, [&](Size row, int) {
    Size start = matrix_.bytes_before(row);
    Moments moments;
    kernels_.measure(matrix_.block(call.inputs[0], row, 1), call.inputs[0] + start, &moments);
    float factor = float(range_factor(moments.variance, matrix_.eps));
    float high = float(moments.mean * factor), low = float(moments.mean * factor - high);
    const double inverse = 1 / (std::sqrt(moments.variance + matrix_.eps + least_double) * factor);
    for (Size i = 0; i < group_channels_; ++i, start += positions * bytes_of(matrix_.type)) {
      const Size channel = row % groups_ * group_channels_ + i;
      float scale = std::clamp(float(call.input(1)[channel] * inverse), -largest_float, largest_float);
      float shift = call.input(2)[channel];
      planar_.apply({call.inputs[0] + start, 1, positions, positions}, {&factor, &high, &low, &scale, &shift},
                    activation_, call.outputs[0] + start, false);
    }
  });
  return nullptr;
}

}  // namespace armnn_py
