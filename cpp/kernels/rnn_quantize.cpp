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
  static constexpr RnnQuantizeKernels kernels{quantize, dequantize, snap, scale_sums};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
