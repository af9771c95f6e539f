#include "operators/reductions/pooling.hpp"

#include <cmath>
#include <limits>

#include "operators/core/table_limit.hpp"
#include "operators/reductions/along_axis.hpp"

namespace armnn_py {
namespace {

// Pixels with fewer channels would leave most of a vector empty.
constexpr Size narrow_channels = 8;
constexpr Size task_elements = 8192;
// A band of this size stays in the first-level cache, and its first rows have been stored when they are read.
constexpr Size band_elements = 2048;

class Pooling final : public Operator {
 public:
  Pooling(const Target& target, const PoolingSpec& spec);
  Failure run(const Call& call) const override;

 private:
  float divisor(const PoolingAxis& axis, Size output) const;
  void pool_rows(const Call& call, Size first, Size end, int worker) const;

  const PoolingKernels& kernels_;
  PoolingAlgorithm algorithm_;
  PoolingDivisor divisor_;
  PoolingAxis depth_, height_, width_;
  Size channels_, output_rows_, task_rows_, band_rows_, padded_length_;
  // Along a row: see PoolingRow.
  std::vector<std::int32_t> starts_;
  std::vector<float> divisors_;
  int threads_;
  Scratch<float> band_, rescaled_;
  Scratch<Size> offsets_;
};

Pooling::Pooling(const Target& target, const PoolingSpec& spec)
    : kernels_(kernels_for<PoolingKernels>(target)),
      algorithm_(spec.algorithm),
      divisor_(spec.divisor),
      depth_(spec.windows.depth),
      height_(spec.windows.height),
      width_(spec.windows.width),
      channels_(spec.windows.channels),
      output_rows_(product({spec.windows.batch, depth_.outputs, height_.outputs})) {
  const Size output_length = product({width_.outputs, channels_});
  input_bytes = {product({spec.windows.batch, depth_.size, height_.size, width_.size, channels_, sizeof(float)})};
  output_bytes = {product({output_rows_, output_length, sizeof(float)})};
  padded_length_ = product({std::max(width_.span(width_.outputs), width_.before + width_.size), channels_});

  const bool narrow = channels_ < narrow_channels && padded_length_ <= INT32_MAX;
  variant = narrow ? "along_rows" : "along_channels";
  const Size repeats = narrow ? channels_ : 1;
  divisors_.resize(table_size(width_.outputs * repeats)), starts_.resize(narrow ? output_length : 0);
  for (Size x = 0; x < width_.outputs; ++x) {
    std::fill_n(&divisors_[x * repeats], repeats, divisor(width_, x));
    for (Size c = 0; narrow && c < repeats; ++c)
      starts_[x * repeats + c] = std::int32_t(x * width_.stride * repeats + c);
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

ARMNN_INLINE float Pooling::divisor(const PoolingAxis& axis, Size output) const {
  if (divisor_ == PoolingDivisor::one) return 1;
  const bool is_padded = divisor_ == PoolingDivisor::padded;
  const auto taps = is_padded ? axis.taps_between(output, -axis.before, axis.size + axis.after) : axis.taps(output);
  return float(std::max<Size>(taps.count, 1));
}

void Pooling::pool_rows(const Call& call, Size first, Size end, int worker) const {
  const Size length = width_.size * channels_, output_length = width_.outputs * channels_;
  const Size line_step = std::min(height_.dilation, height_.size) * length;
  const bool narrow = !starts_.empty();
  const PoolingRow windows{width_.outputs,  channels_,       width_.kernel,
                           width_.stride,   width_.dilation, narrow ? starts_.data() : nullptr,
                           divisors_.data()};
  const float padding = algorithm_ == PoolingAlgorithm::max ? -std::numeric_limits<float>::infinity() : 0.0f;
  float* band = band_.of(call, worker);
  const Size before = width_.before * channels_;
  for (float* row = band; row < band + band_rows_ * padded_length_; row += padded_length_) {
    std::fill_n(row, before, padding);
    std::fill(row + before + length, row + padded_length_, padding);
  }

  Size y = first % height_.outputs, z = first / height_.outputs % depth_.outputs;
  Size sample = first / height_.outputs / depth_.outputs;
  PoolingAxis::Taps planes = depth_.taps(z);
  float planes_divisor = divisor(depth_, z);
  for (Size start = first; start < end; start += band_rows_) {
    const Size rows = std::min(band_rows_, end - start);
    Size counts[PoolingBand::most_rows], *const offsets = offsets_.of(call, worker), *next = offsets;
    float divisors[PoolingBand::most_rows];
    for (Size row = 0; row < rows; ++row) {
      const PoolingAxis::Taps lines = height_.taps(y);
      for (Size i = 0; i < planes.count; ++i) {
        const Size plane = sample * depth_.size + planes.first + i * depth_.dilation;
        Size offset = (plane * height_.size + lines.first) * length;
        for (Size j = lines.count; j > 0; --j, offset += line_step) *next++ = offset;
      }
      counts[row] = planes.count * lines.count;
      divisors[row] = planes_divisor * divisor(height_, y);
      if (++y < height_.outputs) continue;
      y = 0;
      if (++z == depth_.outputs) z = 0, ++sample;
      planes = depth_.taps(z), planes_divisor = divisor(depth_, z);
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

std::optional<Reduction> reduction_for(const PoolingSpec& spec) {
  const auto& [batch, depth, height, width, channels] = spec.windows;
  if (!depth.is_one_window() || !height.is_one_window() || !width.is_one_window()) return {};
  const bool divides = spec.divisor != PoolingDivisor::one;
  if (spec.algorithm == PoolingAlgorithm::max) return Reduction::max;
  if (spec.algorithm == PoolingAlgorithm::l2) return divides ? std::nullopt : std::optional(Reduction::l2);
  return spec.algorithm == PoolingAlgorithm::average && divides ? Reduction::mean : Reduction::sum;
}

}  // namespace

OperatorPointer make_operator(const Target& target, const PoolingSpec& spec) {
  if (const auto reduction = reduction_for(spec)) {
    const auto& [batch, depth, height, width, channels] = spec.windows;
    return make_operator(target,
                         ReduceSpec{{batch, product({depth.size, height.size, width.size}), channels}, *reduction});
  }
  return pool_in_stretches(target, spec.windows, 4, 4, [&](const Target& own, const PoolingWindows& windows) {
    return new_operator<Pooling>(own, PoolingSpec{spec.algorithm, spec.divisor, windows});
  });
}

}  // namespace armnn_py
