#include "operators/reductions/pool_bytes.hpp"

#include <array>

#include "operators/core/shared_out.hpp"
#include "operators/core/table_limit.hpp"

namespace armnn_py {
namespace {

Size input_element_bytes(const PoolBytesSpec& spec) { return spec.has_words ? 2 : 1; }
Size output_element_bytes(const PoolBytesSpec& spec) {
  return spec.method == BytePoolingMethod::sum ? 4 : input_element_bytes(spec);
}

OperatorPointer pool_bytes(const Target& target, const PoolBytesSpec& spec, const PoolingWindows& windows) {
  const std::array axes{windows.depth, windows.height, windows.width};
  const Size channels = windows.channels;
  Size inputs = product({channels, input_element_bytes(spec)}), pixels = windows.batch, taps = 1, strides[3];
  for (int axis = 2; axis >= 0; --axis) {
    strides[axis] = inputs, inputs = product({inputs, axes[axis].size});
    pixels = product({pixels, axes[axis].outputs}),
    taps = product({taps, std::min(axes[axis].kernel, axes[axis].size)});
  }
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const Size row_pixels = table_size(axes[2].outputs), rows = pixels / row_pixels;
  const Size row_bytes = product({row_pixels, channels, output_element_bytes(spec)});
  Sizes across(2 * row_pixels);  // the starts, and then the counts
  for (Size x = 0; x < row_pixels; ++x) {
    const auto [start, count] = axes[2].taps(x);
    across[x] = start, across[row_pixels + x] = count;
  }
  auto body = [=, across = std::move(across)](const Call& call, Size first, Size end) {
    for (Size number = first; number < end; ++number) {
      BytePoolingRow row{call.input<std::uint8_t>(0),
                         {},
                         {},
                         &across[0],
                         &across[row_pixels],
                         row_pixels,
                         axes[2].dilation,
                         channels,
                         spec.stored,
                         spec.has_words};
      Size rest = number;
      for (int axis = 1; axis >= 0; --axis) {
        const auto [start, count] = axes[axis].taps(rest % axes[axis].outputs);
        row.input += start * strides[axis];
        row.rows[axis] = count;
        row.row_steps[axis] = count > 1 ? axes[axis].dilation * strides[axis] : 0;
        rest /= axes[axis].outputs;
      }
      row.input += rest * inputs;
      kernels->pool(spec.method, row, call.outputs[0] + number * row_bytes);
    }
  };
  return shared_out(target, spec.has_words ? "int16" : "bytes", {product({windows.batch, inputs})},
                    product({rows, row_bytes}), rows, product({row_pixels, channels, taps}), 0.1, std::move(body));
}

}  // namespace

OperatorPointer make_operator(const Target& target, const PoolBytesSpec& spec) {
  return pool_in_stretches(
      target, spec.windows, input_element_bytes(spec), output_element_bytes(spec),
      [&](const Target& own, const PoolingWindows& windows) { return pool_bytes(own, spec, windows); });
}

}  // namespace armnn_py
