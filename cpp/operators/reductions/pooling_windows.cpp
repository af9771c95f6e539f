#include "operators/reductions/pooling_windows.hpp"

#include "operators/core/table_limit.hpp"

namespace armnn_py {

void PoolingAxis::complete() const {
  require(std::min({kernel, stride, dilation, outputs}) > 0, "a window is empty");
  require(std::min({size, before, after}) >= 0, "a size or a padding is negative");
  require(is_modest(std::max({size, before, after, stride, dilation, wide_product(outputs - 1, stride),
                              wide_product(kernel - 1, dilation)})),
          "the windows reach beyond 2^60");
}

OperatorPointer pool_in_stretches(const Target& target, const PoolingWindows& windows, Size input_element_bytes,
                                  Size output_element_bytes, const MakePooling& make) {
  const auto& [batch, depth, height, width, channels] = windows;
  require(batch > 0 && channels > 0, "the output is empty");
  if (!depth.changes_nothing() || !height.changes_nothing()) return make(target, windows);

  const PoolingAxis axis = width;
  const Size room = axis.before + axis.size - axis.span(1);
  const Period inside{ceil_div(axis.before, axis.stride), room < 0 ? 0 : room / axis.stride + 1, 1, axis.stride};
  const LongAxis line{.lines = product({batch, depth.size, height.size}),
                      .input_size = axis.size,
                      .size = axis.outputs,
                      .block = channels,
                      .input_element_bytes = input_element_bytes,
                      .output_element_bytes = output_element_bytes,
                      .period = inside,
                      .taps = axis.kernel};
  const auto stretches = in_stretches(target, line, [&](const Target& alone, Size first, Size end) -> Stretch {
    const Size start = first * axis.stride - axis.before, span = axis.span(end - first);
    const Size low = std::clamp<Size>(start, 0, axis.size);
    PoolingAxis part = axis, point{1, 1, 1, 1, 0, 0, 1};
    part.outputs = end - first;
    part.size = std::clamp(start + span, low, axis.size) - low;
    part.before = std::clamp<Size>(low - start, 0, span);
    part.after = std::clamp<Size>(axis.size + axis.after - (start + part.before + part.size), 0, span);
    return {low, make(alone, {1, point, point, part, windows.channels})};
  });
  return stretches ? stretches : make(target, windows);
}

}  // namespace armnn_py
