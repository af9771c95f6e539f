#include "operators/reductions/pooling.hpp"

#include <cmath>
#include <limits>

namespace armnn_py {
namespace {

// Pixels with fewer channels would leave most of a vector empty.
constexpr Size narrow_channels = 8;
constexpr Size task_elements = 8192;
// A band of this size stays in the first-level cache, and its first rows have been stored when they are read.
constexpr Size band_elements = 2048;

}  // namespace

Size PoolingAxis::padded_size() const {
  const Size reach = sum({product({outputs() - 1, stride}), product({kernel - 1, dilation}), 1});
  return std::max(reach, sum({before, size}));
}

PoolingAxis::Taps PoolingAxis::taps(Size output) const {
  const Size start = output * stride - before;
  const Size skipped = start < 0 ? std::min(ceil_div(-start, dilation), kernel - 1) : 0;
  const Size first = start + skipped * dilation;
  if (first < 0 || first >= size) return {0, 0};
  return {first, std::min(kernel - skipped, ceil_div(size - first, dilation))};
}

Pooling::Pooling(const Target& target, const PoolingSpec& spec)
    : kernels_(kernels_for<PoolingKernels>(target)),
      algorithm_(spec.algorithm),
      depth_(spec.depth),
      height_(spec.height),
      width_(spec.width),
      channels_(spec.channels),
      output_rows_(product({spec.batch, depth_.outputs(), height_.outputs()})) {
  for (const PoolingAxis* axis : {&depth_, &height_, &width_}) {
    require(std::min({axis->kernel, axis->stride, axis->dilation, axis->outputs(), axis->before + 1}) > 0 &&
                axis->padded_size() > 0,
            "a window is empty");
  }
  const Size output_length = product({width_.outputs(), spec.channels});
  require(output_rows_ > 0 && output_length > 0, "the output is empty");
  input_bytes = {product({spec.batch, depth_.size, height_.size, width_.size, spec.channels, sizeof(float)})};
  output_bytes = {product({output_rows_, output_length, sizeof(float)})};
  padded_length_ = product({width_.padded_size(), spec.channels});
  for (Size i = 0; i < depth_.outputs(); ++i) depth_taps_.push_back(depth_.taps(i));
  for (Size i = 0; i < height_.outputs(); ++i) height_taps_.push_back(height_.taps(i));

  const bool narrow = spec.channels < narrow_channels && padded_length_ <= INT32_MAX;
  variant = narrow ? "along_rows" : "along_channels";
  for (Size i = 0; narrow && i < output_length; ++i) {
    starts_.push_back(std::int32_t(i / spec.channels * width_.stride * spec.channels + i % spec.channels));
    divisors_.push_back(width_.divisors[i / spec.channels]);
  }

  const Size merged_rows = product({std::min(depth_.kernel, depth_.size), std::min(height_.kernel, height_.size)});
  const double row_cycles = (double(padded_length_) * merged_rows + double(output_length) * width_.kernel) / 6;
  threads_ = threads_for(target, row_cycles * output_rows_);
  band_rows_ = std::min(ceil_div(band_elements, padded_length_), PoolingBand::most_rows);
  task_rows_ = round_up(ceil_div(task_elements, padded_length_), band_rows_);
  band_ = reserve<float>(sum({product({band_rows_, padded_length_}), PoolingBand::slack}), threads_);
  rescaled_ = reserve<float>(algorithm_ == PoolingAlgorithm::max ? 0 : product({band_rows_, output_length}), threads_);
  offsets_ = reserve<Size>(product({band_rows_, merged_rows}), threads_);
}

void Pooling::pool_rows(const Call& call, Size first, Size end, int worker) const {
  const Size length = width_.size * channels_, output_length = width_.outputs() * channels_;
  const Size line_step = std::min(height_.dilation, height_.size) * length;
  const bool narrow = !starts_.empty();
  const PoolingRow windows{width_.outputs(),
                           channels_,
                           width_.kernel,
                           width_.stride,
                           width_.dilation,
                           narrow ? starts_.data() : nullptr,
                           narrow ? divisors_.data() : width_.divisors.data()};
  const float padding = algorithm_ == PoolingAlgorithm::max ? -std::numeric_limits<float>::infinity() : 0.0f;
  float* band = band_.of(call, worker);
  const Size before = width_.before * channels_;
  for (float* row = band; row < band + band_rows_ * padded_length_; row += padded_length_) {
    std::fill_n(row, before, padding);
    std::fill(row + before + length, row + padded_length_, padding);
  }

  Size y = first % height_.outputs(), z = first / height_.outputs() % depth_.outputs();
  Size sample = first / height_.outputs() / depth_.outputs();
  for (Size start = first; start < end; start += band_rows_) {
    const Size rows = std::min(band_rows_, end - start);
    Size counts[PoolingBand::most_rows], *const offsets = offsets_.of(call, worker), *next = offsets;
    float divisors[PoolingBand::most_rows];
    for (Size row = 0; row < rows; ++row) {
      const PoolingAxis::Taps planes = depth_taps_[z], lines = height_taps_[y];
      for (Size i = 0; i < planes.count; ++i) {
        const Size plane = sample * depth_.size + planes.first + i * depth_.dilation;
        Size offset = (plane * height_.size + lines.first) * length;
        for (Size j = lines.count; j > 0; --j, offset += line_step) *next++ = offset;
      }
      counts[row] = planes.count * lines.count;
      divisors[row] = depth_.divisors[z] * height_.divisors[y];
      if (++y == height_.outputs()) y = 0, ++z;
      if (z == depth_.outputs()) z = 0, ++sample;
    }
    const auto pool = [&](float factor, float* results) {
      kernels_.merge_rows(algorithm_, {call.input(0), offsets, counts, length, factor},
                          {band + before, rows, padded_length_});
      kernels_.slide(algorithm_, windows, divisors, {band, rows, padded_length_}, results);
    };
    float* const output = call.output(0) + start * output_length;
    const auto pool_again = [&](float factor, auto is_lost) {
      float* rescaled = rescaled_.of(call, worker);
      pool(factor, rescaled);
      for (Size i = 0; i < rows * output_length; ++i) output[i] = is_lost(output[i]) ? rescaled[i] / factor : output[i];
    };
    pool(1, output);
    const PoolingLosses losses = kernels_.find_losses(algorithm_, output, rows * output_length);
    if (losses.underflow) pool_again(0x1p96f, [](float y) { return y < PoolingLosses::least_root; });
    if (losses.overflow) pool_again(0x1p-96f, [](float y) { return !std::isfinite(y); });
  }
}

Failure Pooling::run(const Call& call) const {
  parallel_for(threads_, ceil_div(output_rows_, task_rows_), [&](Size task, int worker) {
    pool_rows(call, task * task_rows_, std::min(output_rows_, (task + 1) * task_rows_), worker);
  });
  return nullptr;
}

}  // namespace armnn_py
