#include "kernels/quantized/dynamic.hpp"

#include "kernels/activation_math.hpp"
#include "kernels/quantized/scalers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// As integers, the largest is the highest float above 0, and as unsigned ones the lowest below it. NaN lies beyond.
ValueRange range(const float* input, Size count) {
  constexpr int chains = LaneSum::vectors < 4 ? LaneSum::vectors : 4;
  Int highs[chains], lows[chains];
  for (int i = 0; i < chains; ++i) highs[i] = lows[i] = 0;
  for_each_part(count, [&](int part, Size i, auto lanes) {
    const Int x = bits(load(input + i, lanes));
    highs[part % chains] = max(highs[part % chains], x), lows[part % chains] = max(lows[part % chains], x ^ sign_bit);
  });
  const auto largest = [](const Int(&parts)[chains]) {
    std::int32_t lanes[chains * width], found = 0;
    for (int i = 0; i < chains; ++i) store(lanes + i * width, parts[i]);
    for (const std::int32_t lane : lanes) found = lane > found ? lane : found;
    return __builtin_bit_cast(float, found);
  };
  const float high = largest(highs), low = -largest(lows);
  return high == high && low == low ? ValueRange{low, high} : ValueRange{not_a_number, not_a_number};
}

void quantize(const float* input, float scale, int offset, std::uint8_t* output, Size count) {
  const Narrowing narrowing({false, offset, 0, 255});
  const auto store_all = [&](auto steps_of) {
    for_each_bytes(count, [&](Size i, auto bytes) {
      Int steps[4];
      ARMNN_UNROLL
      for (int v = 0; v < 4; ++v) {
        const int first = int(smaller(v * width, bytes));
        steps[v] = steps_of(
            (bytes - first >= width ? load(input + i + first) : load(input + i + first, bytes - first)) / scale);
      }
      store_bytes(output + i, narrowing.saturated(steps[0], steps[1], steps[2], steps[3]) ^ narrowing.flip, bytes);
    });
  };
  // A normal scale that spans the input leaves each quotient near a byte.
  if (__builtin_isnormal(scale)) return store_all([](Float x) { return bits(x + rounder) - bits(rounder); });
  store_all([](Float x) { return whole_steps(select(is_nan(x), -infinity, x), false); });
}

void scale_sums(const SumsToScale& shared) {
  const SumsToScale block = shared;
  for (Size row = 0; row < block.rows; ++row) {
    float* const output = (float*)(block.sums + row * block.stride);
    const auto scaled = [&](Size i, auto lanes) {
      return to_float(bits(load(output + i, lanes))) * load(block.factors + i);
    };
    const auto store_all = [&](auto value) {
      for_each_vector(block.columns, [&](Size i, auto lanes) { store(output + i, value(i, lanes), lanes); });
    };
    block.biases ? store_all([&](Size i, auto lanes) { return scaled(i, lanes) + load(block.biases + i); })
                 : store_all(scaled);
    if (block.activation.function != ActivationFunction::none)
      activate_span(block.activation, output, output, block.columns);
  }
}

}  // namespace

template <>
const DynamicKernels& byte_table<DynamicKernels, byte_multiply>() {
  static constexpr DynamicKernels kernels{range, quantize, scale_sums};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
