#include "operators/resampling/roi_align.hpp"

#include <atomic>
#include <cmath>

#include "kernels/roi_align.hpp"

namespace armnn_py {
namespace {

// It bounds the time that a region can take, whatever the data says.
constexpr float longest_bin = 65536;

class RoiAlign final : public Operator {
 public:
  RoiAlign(const Target& target, const RoiAlignSpec& spec) : spec_(spec) {
    require(spec.height > 0 && spec.width > 0, "the pictures are empty");
    require(spec.output_height > 0 && spec.output_width > 0, "the output is empty");
    const RoiAlignKernels& kernels = kernels_for<RoiAlignKernels>(target);
    pool_ = spec.is_max ? kernels.max : kernels.average;
    variant = "along_channels";
    input_bytes = {product({spec.batch, spec.height, spec.width, spec.channels, sizeof(float)}),
                   product({spec.regions, 4, sizeof(float)}), product({spec.regions, sizeof(Size)})};
    output_bytes = {product({spec.regions, spec.output_height, spec.output_width, spec.channels, sizeof(float)})};
    threads_ = threads_for(target, double(output_bytes[0]));
    rows_ = make_axis(spec.height, product({spec.width, spec.channels}), spec.output_height);
    columns_ = make_axis(spec.width, spec.channels, spec.output_width);
  }

  Failure run(const Call& call) const override {
    std::atomic<Failure> failure = nullptr;
    parallel_for(threads_, spec_.regions, [&](Size region, int worker) {
      if (const Failure own = pool_region(call, region, worker)) failure = own;
    });
    return failure;
  }

 private:
  struct Axis {
    Size size, stride, bins, room;
    // The samples of one region that lie inside the picture, and where those of each bin start.
    Scratch<RoiSample> samples;
    Scratch<Size> starts;
  };

  Axis make_axis(Size size, Size stride, Size bins) {
    // Where their number follows the data, a bin has one sample, or they are over half a pixel apart.
    const Size room = spec_.samples > 0 ? product({bins, spec_.samples}) : sum({bins, product({4, size}), 8});
    return {size, stride, bins, room, reserve<RoiSample>(room, threads_), reserve<Size>(sum({bins, 1}), threads_)};
  }

  // Returns the number of samples in a bin, with those outside the picture, or nothing for a bad region.
  std::optional<Size> place_samples(const Axis& axis, float from, float to, RoiSample* samples, Size* starts) const {
    const float shift = spec_.half_pixel ? 0.5f : 0, start = from * spec_.scale - shift;
    const float length = to * spec_.scale - shift - start;
    const float bin_length = (spec_.half_pixel ? length : std::max(length, 1.0f)) / float(axis.bins);
    if (!std::isfinite(length) || std::abs(bin_length) > longest_bin) return {};
    const Size each = spec_.samples > 0 ? spec_.samples : std::max<Size>(Size(std::ceil(bin_length)), 0);
    Size count = starts[0] = 0;
    for (Size bin = 0; bin < axis.bins; starts[++bin] = count) {
      for (Size i = 0; i < each; ++i) {
        const float place = start + float(bin) * bin_length + (float(i) + 0.5f) * bin_length / float(each);
        if (place < -1 || place > float(axis.size)) continue;
        if (count == axis.room) return {};
        const Size low = std::clamp<Size>(Size(place), 0, axis.size - 1), high = std::min(low + 1, axis.size - 1);
        const float fraction = low < high ? std::max(place, 0.0f) - float(low) : 0;
        samples[count++] = {low * axis.stride, high * axis.stride, 1 - fraction, fraction};
      }
    }
    return each;
  }

  Failure pool_region(const Call& call, Size region, int worker) const {
    const Size sample = call.input<Size>(2)[region];
    if (sample < 0 || sample >= spec_.batch) return "a region's batch index is out of range";
    const float* const corners = call.input(1) + 4 * region;
    RoiSample *const rows = rows_.samples.of(call, worker), *const columns = columns_.samples.of(call, worker);
    Size *const row_starts = rows_.starts.of(call, worker), *const column_starts = columns_.starts.of(call, worker);
    const auto across = place_samples(columns_, corners[0], corners[2], columns, column_starts);
    const auto down = place_samples(rows_, corners[1], corners[3], rows, row_starts);
    if (!across || !down) return "a region is not finite, or its bins are longer than 65,536 pixels";
    const Size samples = std::max<Size>(*across * *down, 1);
    const float* const picture = call.input(0) + sample * rows_.size * rows_.stride;
    float* output = call.output(0) + region * rows_.bins * columns_.bins * spec_.channels;
    for (const Size* y = row_starts; y < row_starts + rows_.bins; ++y) {
      for (const Size* x = column_starts; x < column_starts + columns_.bins; ++x, output += spec_.channels) {
        const bool has_zeros = (y[1] - y[0]) * (x[1] - x[0]) < samples;
        const RoiBin bin{rows + y[0], rows + y[1], columns + x[0], columns + x[1], float(samples), has_zeros};
        pool_(picture, bin, spec_.channels, output);
      }
    }
    return nullptr;
  }

  RoiAlignSpec spec_;
  RoiAlignKernels::Pool pool_;
  int threads_;
  Axis rows_, columns_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const RoiAlignSpec& spec) {
  return new_operator<RoiAlign>(target, spec);
}

}  // namespace armnn_py
