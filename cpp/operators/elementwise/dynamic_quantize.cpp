#include "operators/elementwise/dynamic_quantize.hpp"

#include <cmath>
#include <cstring>

#include "operators/core/byte_dispatch.hpp"

namespace armnn_py {

DynamicQuantize::DynamicQuantize(const Target& target, const DynamicQuantizeSpec& spec)
    : kernels_(byte_kernels_for<DynamicKernels>(target)), count_(spec.count) {
  variant = "bytes";
  input_bytes = {product({count_, 4})};
  output_bytes = {count_, 4, 1};
  threads_ = byte_threads_for(target, double(count_) / 4);
  share_ = round_up(ceil_div(count_, threads_), cache_line);
  ranges_ = reserve<ValueRange>(threads_);
}

Failure DynamicQuantize::run(const Call& call) const {
  const auto for_each_share = [&](auto body) {
    parallel_for(threads_, threads_, [&](Size task, int) {
      const Size first = std::min(task * share_, count_);
      body(task, first, std::min(share_, count_ - first));
    });
  };
  ValueRange* const ranges = ranges_.of(call);
  for_each_share(
      [&](Size task, Size first, Size count) { ranges[task] = kernels_.range(call.input(0) + first, count); });
  auto [low, high] = ranges[0];
  for (int task = 1; task < threads_ && !std::isnan(low); ++task) {
    low = std::min(ranges[task].low, low), high = std::max(ranges[task].high, high);
  }
  const float span = high - low, scale = span == 0 ? 1 : span / 255, steps = std::nearbyint((0 - low) / scale);
  const auto offset = std::uint8_t(std::isnan(steps) ? 0 : std::min(steps, 255.0f));
  for_each_share([&](Size, Size first, Size count) {
    kernels_.quantize(call.input(0) + first, scale, offset, call.output<std::uint8_t>(0) + first, count);
  });
  std::memcpy(call.outputs[1], &scale, 4);
  *call.output<std::uint8_t>(2) = offset;
  return nullptr;
}

}  // namespace armnn_py
