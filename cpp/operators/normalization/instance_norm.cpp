#include "operators/normalization/instance_norm.hpp"

#include <numeric>

namespace armnn_py {
namespace {

constexpr Size group_elements = 4096;
// These two decide the order of the sums: changing them changes bits.
constexpr Size plane_segment = 32 * 1024;
constexpr Size row_segment = 256;

}  // namespace

InstanceNorm::InstanceNorm(const Target& target, const InstanceNormSpec& spec)
    : kernels_(for_type(kernels_for<InstanceNormKernels>(target).by_type, spec.type)),
      element_bytes_(bytes_of(spec.type)),
      batch_(spec.batch),
      channels_(spec.channels),
      positions_(spec.positions),
      interleaved_(spec.channels_last && spec.channels > 1),
      eps_(spec.eps),
      activation_(spec.activation) {
  const Size elements = product({spec.batch, spec.channels, spec.positions}),
             bytes = product({elements, element_bytes_});
  require(elements > 0, "the tensor is empty");
  variant = interleaved_ ? "channels_last" : "channels_first";
  input_bytes = {bytes, product({spec.channels, 4}), product({spec.channels, 4})};
  output_bytes = {bytes};

  if (interleaved_) {
    group_channels_ = spec.channels;
    if (spec.channels < logical_lanes) row_pixels_ = logical_lanes / std::gcd(spec.channels, logical_lanes);
    segment_length_ = row_segment * row_pixels_ * spec.channels;
    segments_ = ceil_div(spec.positions * spec.channels, segment_length_);
  } else {
    group_channels_ = std::clamp<Size>(group_elements / spec.positions, 1, spec.channels);
    segment_length_ = plane_segment;
    segments_ = ceil_div(spec.positions, segment_length_);
  }
  groups_per_sample_ = ceil_div(spec.channels, group_channels_);

  const int threads = threads_for(target, double(elements) / 2);
  const Size groups = spec.batch * groups_per_sample_;
  const bool groups_share_evenly = groups % threads == 0 || groups >= 4 * threads;
  (groups_share_evenly || segments_ < threads ? group_threads_ : segment_threads_) = threads;

  padded_columns_ = round_up(group_channels_ * row_pixels_, cache_line / 4);
  coefficients_ = reserve<float>(5 * padded_columns_, group_threads_);
  sums_ = reserve<double>(2 * padded_columns_ * segments_, group_threads_);
}

void InstanceNorm::normalize_group(const Call& call, Size group, int worker, int threads) const {
  const Size first_channel = group % groups_per_sample_ * group_channels_;
  const Size channels = std::min(group_channels_, channels_ - first_channel), columns = channels * row_pixels_;
  const Size start_bytes = (group / groups_per_sample_ * channels_ + first_channel) * positions_ * element_bytes_;
  const std::byte* input = call.inputs[0] + start_bytes;
  const NormChannels values{input, channels, interleaved_ ? 1 : positions_, positions_, interleaved_ ? channels : 1};
  const auto& passes = interleaved_ ? kernels_.interleaved : kernels_.planar;

  const auto table = [&](int row) { return coefficients_.of(call, worker) + row * padded_columns_; };
  const NormCoefficients by{table(0), table(1), table(2), table(3), table(4)};
  const auto repeat_along_row = [&](float* row) {
    for (Size column = channels; column < columns; ++column) row[column] = row[column - channels];
  };
  const auto block_of = [&](Size segment) {
    const Size start = segment * segment_length_, length = interleaved_ ? positions_ * channels : positions_;
    return NormBlock{input + start * element_bytes_, columns, std::min(segment_length_, length - start), positions_};
  };
  const auto sums_of = [&](Size segment) {
    double* first = sums_.of(call, worker) + segment * 2 * padded_columns_;
    return NormSums{first, first + padded_columns_};
  };

  kernels_.pick_pivots(values, by.high);
  repeat_along_row(by.high);
  parallel_for(threads, segments_, [&](Size segment, int) {
    std::fill_n(sums_of(segment).first, 2 * padded_columns_, 0.0);
    passes.sum(block_of(segment), by.high, sums_of(segment));
  });

  const NormSums total = sums_of(0);
  const auto merge = [&](NormSums part, Size from, Size count) {
    for (Size i = 0; i < count; ++i) total.first[i] += part.first[from + i];
    for (Size i = 0; i < count; ++i) total.second[i] += part.second[from + i];
  };
  for (Size segment = 1; segment < segments_; ++segment) merge(sums_of(segment), 0, columns);
  for (Size pixel = 1; pixel < row_pixels_; ++pixel) merge(total, pixel * channels, channels);

  kernels_.finish(values, total, call.input(1) + first_channel, call.input(2) + first_channel, eps_, by);
  for (float* row : {by.factor, by.high, by.low, by.scale, by.shift}) repeat_along_row(row);
  const bool streams = output_bytes[0] >= streaming_bytes && call.outputs[0] != call.inputs[0] &&
                       std::uintptr_t(call.outputs[0]) % 4 == 0;
  parallel_for(threads, segments_, [&](Size task, int) {
    // A sample may be larger than the cache, which then holds its end.
    const Size segment = interleaved_ && threads == 1 ? segments_ - 1 - task : task;
    std::byte* output = call.outputs[0] + start_bytes + segment * segment_length_ * element_bytes_;
    passes.apply(block_of(segment), by, activation_, output, streams);
  });
}

Failure InstanceNorm::run(const Call& call) const {
  parallel_for(group_threads_, batch_ * groups_per_sample_,
               [&](Size group, int worker) { normalize_group(call, group, worker, segment_threads_); });
  return nullptr;
}

}  // namespace armnn_py
