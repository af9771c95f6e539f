#include "kernels/rnn_row.hpp"

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// Enough sums to hide their latency. More than four panels at once would evict each other from the first-level cache.
constexpr int strip_vectors = width == 4 ? 8 : 4;
constexpr int spare_rows = register_count / 2;
// A round is one k of the spare product, and this many of the row's.
constexpr int round_depth = spare_rows / strip_vectors;

ARMNN_INLINE const float* in_panels(const float* panels, Size depth, Size column) {
  return panels + column / panel_width * depth * panel_width + column % panel_width;
}

// sums[i] += factors[i] * x
ARMNN_INLINE void add_multiples(const float* factors, Float x, Float* sums) {
#ifdef ARMNN_HAS_LANE_FMA
  ARMNN_UNROLL
  for (int i = 0; i < strip_vectors; i += width) {
    const Float lanes = load(factors + i);
    sums[i] = fma_lane<0>(lanes, x, sums[i]);
    sums[i + 1] = fma_lane<1>(lanes, x, sums[i + 1]);
    sums[i + 2] = fma_lane<2>(lanes, x, sums[i + 2]);
    sums[i + 3] = fma_lane<3>(lanes, x, sums[i + 3]);
  }
#else
  ARMNN_UNROLL
  for (int i = 0; i < strip_vectors; ++i) sums[i] = fma(factors[i], x, sums[i]);
#endif
}

// Takes up to `most` rounds in one vector of columns, and calls row_step() `round_depth` times in each.
template <class RowStep>
ARMNN_INLINE void take_rounds(SpareProduct& spare, Size most, RowStep row_step) {
  const Size rounds = smaller(most, spare.depth - spare.k), stride = spare.output_stride;
  const float* a = spare.transposed_rows + spare.k * spare_rows;
  const float* b = in_panels(spare.panels, spare.depth, spare.column) + spare.k * panel_width;
  float* output = spare.output + spare.column;
  const float* start = spare.k == 0 ? spare.bias + spare.column : output;
  const Size start_stride = spare.k == 0 ? 0 : stride;
  Float sums[spare_rows];
  ARMNN_UNROLL
  for (int row = 0; row < spare_rows; ++row) sums[row] = load(start + row * start_stride);
  for (Size round = 0; round < rounds; ++round, b += panel_width) {
    prefetch<Cache::first>(b, 16 * panel_width);
    const Float weights = load(b);
    ARMNN_UNROLL
    for (int i = 0; i < round_depth; ++i, a += strip_vectors) {
      row_step();
      add_multiples(a, weights, sums + i * strip_vectors);
    }
  }
  ARMNN_UNROLL
  for (int row = 0; row < spare_rows; ++row) store(output + row * stride, sums[row]);
  spare.k += rounds;
  if (spare.k == spare.depth) spare.k = 0, spare.column += width;
}

template <int Vectors = strip_vectors>
__attribute__((flatten)) ARMNN_INLINE void multiply_strip(const RowProduct& product, Size column, SpareProduct& spare) {
  if constexpr (constexpr int fewer = Vectors - panel_width / width; fewer > 0) {
    if (product.columns - column <= fewer * width) return multiply_strip<fewer>(product, column, spare);
  }
  const Size depth = product.depth;
  const float *a = product.row, *const end = a + depth, *b = in_panels(product.panels, depth, column);
  Float sums[Vectors];
  ARMNN_UNROLL
  for (Float& sum : sums) sum = 0.0f;
  const auto step = [&] {
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) sums[v] = fma(*a, load(in_panels(b, depth, v * width)), sums[v]);
    ++a, b += panel_width;
  };
  if constexpr (Vectors == strip_vectors) {
    while (spare.column < spare.columns && end - a >= round_depth) take_rounds(spare, (end - a) / round_depth, step);
  }
  while (a < end) step();
  ARMNN_UNROLL
  for (int v = 0; v < Vectors; ++v) store(product.output + column + v * width, sums[v]);
}

void multiply(const RowProduct& product, SpareProduct& spare) {
  constexpr Size strip = strip_vectors * width;
  const Size last = (product.columns - 1) / strip * strip;
  for (Size column = 0; column <= last; column += strip) {
    multiply_strip(product, product.backwards ? last - column : column, spare);
  }
}

}  // namespace

template <>
const RnnRowKernels& table() {
  static constexpr RnnRowKernels kernels{spare_rows, multiply};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
