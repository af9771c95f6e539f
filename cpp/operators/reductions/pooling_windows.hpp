// Where the windows of a pooling lie, for floats and for bytes.
#pragma once

#include "operators/core/stretches.hpp"

namespace armnn_py {

// The last windows may overhang the padding `after` the input.
struct PoolingAxis {
  Size size, kernel, stride, dilation, before, after, outputs;
  ARMNN_FIELDS(PoolingAxis, size, kernel, stride, dilation, before, after, outputs);
  void complete() const;

  // Some taps of one window: `count` of them, from the position `first` of the input.
  struct Taps {
    Size first, count;
  };

  // From the first tap of so many adjacent windows to the last.
  Size span(Size windows) const { return (windows - 1) * stride + (kernel - 1) * dilation + 1; }
  bool is_one_window() const { return kernel == size && dilation == 1 && before == 0 && after == 0 && outputs == 1; }
  bool changes_nothing() const { return kernel == 1 && before == 0 && outputs == size && span(outputs) == size; }

  // Those that lie inside the input.
  Taps taps(Size output) const { return taps_between(output, 0, size); }
  Taps taps_between(Size output, Size low, Size high) const {
    const Size start = output * stride - before;
    if (start >= low && start + span(1) <= high) return {start, kernel};
    const auto taps_below = [&](Size edge) {
      return std::clamp<Size>(dilation == 1 ? edge - start : ceil_div(edge - start, dilation), 0, kernel);
    };
    const Size skipped = taps_below(low), count = taps_below(high) - skipped;
    return {count > 0 ? start + skipped * dilation : 0, count};
  }
};

// Over a tensor of shape (batch, depth, height, width, channels).
struct PoolingWindows {
  Size batch;
  PoolingAxis depth, height, width;
  Size channels;
  ARMNN_FIELDS(PoolingWindows, batch, depth, height, width, channels);
};

// Calls `make` for the whole, or for each stretch if the windows slide along just one long axis.
using MakePooling = std::function<OperatorPointer(const Target&, const PoolingWindows&)>;
OperatorPointer pool_in_stretches(const Target& target, const PoolingWindows& windows, Size input_element_bytes,
                                  Size output_element_bytes, const MakePooling& make);

}  // namespace armnn_py
