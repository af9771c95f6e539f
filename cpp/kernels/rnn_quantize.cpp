#include "kernels/rnn_quantize.hpp"

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

ARMNN_INLINE Int to_byte(ByteGrid grid, Float x) {
  return min(max(round_to_int(x * grid.scale + grid.shift), Int(0)), Int(255));
}
ARMNN_INLINE Float from_byte(ByteGrid grid, Int q) { return (to_float(q) - grid.shift) / grid.scale; }

void quantize(ByteGrid grid, const float* input, std::uint8_t* output, Size count) {
  for_each_vector(count, [&](Size i, auto lanes) { store(output + i, to_byte(grid, load(input + i, lanes)), lanes); });
}

void dequantize(ByteGrid grid, const std::uint8_t* input, float* output, Size count) {
  for_each_vector(count,
                  [&](Size i, auto lanes) { store(output + i, from_byte(grid, load(input + i, lanes)), lanes); });
}

void snap(ByteGrid grid, float* values, Size count) {
  for_each_vector(count, [&](Size i, auto lanes) {
    store(values + i, from_byte(grid, to_byte(grid, load(values + i, lanes))), lanes);
  });
}

ARMNN_INLINE Float ties_away(Float x) { return trunc(x + with_sign_of(x, 0x1.fffffep-2f)); }

void snap_to_own_grid(bool is_symmetric, float* values, Size count) {
  Float low = 0.0f, high = 0.0f;
  for_each_vector(count, [&](Size i, auto lanes) {
    const Float x = load(values + i, lanes);
    low = min(low, x), high = max(high, x);
  });
  low = fold_lanes(low, [](Float a, Float b) { return min(a, b); });
  high = fold_lanes(high, [](Float a, Float b) { return max(a, b); });
  const Float span = is_symmetric ? max(high, -low) : high - low, levels = is_symmetric ? 127.0f : 255.0f;
  if (any(~((0x1p-118f < span) & (span < __builtin_inff())))) return;
  const Float step = span / levels, inverse = is_symmetric ? levels / span : 1.0f / step;
  const Float zero = is_symmetric ? 0.0f : ties_away(-128.0f - low / step);
  for_each_vector(count, [&](Size i, auto lanes) {
    const Float level = ties_away(load(values + i, lanes) * inverse + zero);
    store(values + i, (at_most(at_least(level, -128.0f), 127.0f) - zero) * step, lanes);
  });
}

void scale_sums(const std::int32_t* sums, const float* offsets, const float* factors, const float* bias, float* output,
                Size count) {
  for_each_vector(count, [&](Size i, auto lanes) {
    const Float centred = to_float(load(sums + i, lanes)) + load(offsets + i, lanes);
    store(output + i, fma(centred, load(factors + i, lanes), bias ? load(bias + i, lanes) : 0.0f), lanes);
  });
}

}  // namespace

template <>
const RnnQuantizeKernels& table() {
  static constexpr RnnQuantizeKernels kernels{quantize, dequantize, snap, snap_to_own_grid, scale_sums};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
