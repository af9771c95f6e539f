#include "kernels/roi_align.hpp"

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// `count` vectors of channels at a time, which share the weights.
template <bool is_max, int count, class Lanes>
ARMNN_INLINE void pool_vectors(const float* picture, const RoiBin& bin, Lanes lanes, float* output) {
  Float results[count];
  ARMNN_UNROLL
  for (Float& result : results) result = is_max && !bin.has_zeros ? -__builtin_inff() : 0.0f;
  const auto take = [&](const float* pixel, Float weight) __attribute__((always_inline)) {
    ARMNN_UNROLL
    for (int i = 0; i < count; ++i) {
      const Float value = load(pixel + i * width, lanes);
      results[i] = is_max ? max(results[i], value * weight) : fma(value, weight, results[i]);
    }
  };
  for (const RoiSample* y = bin.rows; y < bin.rows_end; ++y) {
    for (const RoiSample* x = bin.columns; x < bin.columns_end; ++x) {
      take(picture + y->low + x->low, y->low_weight * x->low_weight);
      take(picture + y->low + x->high, y->low_weight * x->high_weight);
      take(picture + y->high + x->low, y->high_weight * x->low_weight);
      take(picture + y->high + x->high, y->high_weight * x->high_weight);
    }
  }
  ARMNN_UNROLL
  for (int i = 0; i < count; ++i) store(output + i * width, is_max ? results[i] : results[i] / bin.samples, lanes);
}

template <bool is_max>
void pool(const float* picture, const RoiBin& bin, Size channels, float* output) {
  constexpr int count = 4;
  Size first = 0;
  for (; first + count * width <= channels; first += count * width) {
    pool_vectors<is_max, count>(picture + first, bin, AllLanes{}, output + first);
  }
  for_each_vector(channels - first, [&](Size i, auto lanes) {
    pool_vectors<is_max, 1>(picture + first + i, bin, lanes, output + first + i);
  });
}

}  // namespace

template <>
const RoiAlignKernels& table() {
  static constexpr RoiAlignKernels kernels{pool<false>, pool<true>};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
