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

struct OwnGrid {
  float step, inverse, zero;
};

// Which of these numbers are float32 is TFLite's choice, and settles the ties.
ARMNN_INLINE OwnGrid grid_over(float low, float high, double span) {
  const double step = span / 255, below = -low / step, above = high / step;
  const double zero = 128 + below < 127 + above ? below - 128 : 127 - above;
  return {float(step), 1 / float(step), float(int(zero + __builtin_copysign(0x1.fffffffffffffp-2, zero)))};
}

template <class Combine>
ARMNN_INLINE float folded(Float x, Combine combine) {
  float lanes[width];
  store(lanes, fold_lanes(x, combine));
  return lanes[0];
}

void snap_to_own_grid(bool is_symmetric, const float* input, float* output, Size count) {
  Float lows = 0.0f, highs = 0.0f;
  for_each_vector(count, [&](Size i, auto lanes) {
    const Float x = load(input + i, lanes);
    lows = min(lows, x), highs = max(highs, x);
  });
  const float low = folded(lows, [](Float a, Float b) { return min(a, b); });
  const float high = folded(is_symmetric ? max(highs, -lows) : highs, [](Float a, Float b) { return max(a, b); });
  const double span = is_symmetric ? high : double(high) - low;
  if (!(span > 0x1p-118 && span < __builtin_inf()))
    return void(__builtin_memmove(output, input, count * sizeof(float)));
  const OwnGrid grid = is_symmetric ? OwnGrid{high / 127, 127 / high, 0} : grid_over(low, high, span);
  for_each_vector(count, [&](Size i, auto lanes) {
    const Float level = ties_away(load(input + i, lanes) * grid.inverse) + grid.zero;
    store(output + i, (at_most(at_least(level, -128.0f), 127.0f) - grid.zero) * grid.step, lanes);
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
