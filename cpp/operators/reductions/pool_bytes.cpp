#include "operators/reductions/pool_bytes.hpp"

#include <array>

#include "operators/core/shared_out.hpp"

namespace armnn_py {

OperatorPointer make_operator(const Target& target, const PoolBytesSpec& spec) {
  const std::array axes{spec.depth, spec.height, spec.width};
  const Size channels = spec.channels;
  Size inputs = channels, pixels = spec.batch, taps = 1, strides[3];
  for (int axis = 2; axis >= 0; --axis) {
    const auto& [size, dilation, starts, counts] = axes[axis];
    require(!starts.empty() && starts.size() == counts.size() && dilation > 0, "the windows are malformed");
    for (std::size_t i = 0; i < starts.size(); ++i) {
      require(starts[i] >= 0 && (counts[i] == 0 || sum({starts[i], product({counts[i] - 1, dilation})}) < size),
              "a window leaves its axis");
    }
    strides[axis] = inputs, inputs = product({inputs, size});
    pixels = product({pixels, std::ssize(starts)}), taps = product({taps, std::ranges::max(counts)});
  }
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const Size row_pixels = std::ssize(axes[2].starts), rows = pixels / row_pixels;
  const Size row_bytes = product({row_pixels, channels, spec.method == BytePoolingMethod::sum ? 4 : 1});
  const auto body = [=, method = spec.method, stored = spec.stored](const Call& call, Size first, Size end) {
    const ByteWindows& across = axes[2];
    for (Size number = first; number < end; ++number) {
      BytePoolingRow row{call.input<std::uint8_t>(0),
                         {},
                         {},
                         across.starts.data(),
                         across.counts.data(),
                         row_pixels,
                         across.dilation,
                         channels,
                         stored};
      Size rest = number;
      for (int axis = 1; axis >= 0; --axis) {
        const Size outputs = std::ssize(axes[axis].starts), index = rest % outputs;
        row.input += axes[axis].starts[index] * strides[axis];
        row.rows[axis] = axes[axis].counts[index];
        row.row_steps[axis] = row.rows[axis] > 1 ? axes[axis].dilation * strides[axis] : 0;
        rest /= outputs;
      }
      row.input += rest * inputs;
      kernels->pool(method, row, call.outputs[0] + number * row_bytes);
    }
  };
  return shared_out(target, "bytes", {product({spec.batch, inputs})}, product({rows, row_bytes}), rows,
                    product({row_pixels, channels, taps}), 0.1, body);
}

}  // namespace armnn_py
