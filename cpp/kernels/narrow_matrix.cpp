#include "kernels/narrow_math.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// Memory serves one stream faster than a stream for each panel, so the panels after these are fetched in their own
// order, while row `k` of these is read.
template <int Vectors, class T>
ARMNN_INLINE void fetch_next_panels(const T* panels, Size panel_stride, Size k) {
  constexpr int count = Vectors / panel_vectors, line = 64 / sizeof(T);
  ARMNN_UNROLL
  for (int i = 0; i < count * panel_width; i += line) prefetch(panels, count * (panel_stride + k * panel_width) + i);
}

// Calls visit(k, v, weights) along k, for the vectors of whole panels from `column` on.
template <int Vectors, class Visit>
ARMNN_INLINE void for_each_weight(const NarrowMatrix& matrix, Size column, Visit visit) {
  const Size depth = matrix.depth;
  const int bits = matrix.bits;
  if (bits == 0) {
    return with_floats(matrix.scales, [&](auto* data) __attribute__((always_inline)) {
      data += column * depth;
      for (Size k = 0; k < depth; ++k) {
        fetch_next_panels<Vectors>(data, depth * panel_width, k);
        ARMNN_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          visit(k, v, load(data + k * panel_width + across_panels(v, depth * panel_width)));
        }
      }
    });
  }
  const Size in_word = 32 / bits, word_rows = matrix.blocks * matrix.block_size / in_word;
  const std::int32_t* const words = matrix.words + column * word_rows;
  const Int mask = (1 << bits) - 1;
  Float scales[Vectors], zero_points[Vectors];
  for (Float& zero_point : zero_points) zero_point = float(1 << (bits - 1));
  for (Size block = 0, k = 0, word_row = 0; block < matrix.blocks; ++block) {
    load_block(matrix.scales, matrix.blocks, block, column, scales);
    if (matrix.zero_points.data) load_block(matrix.zero_points, matrix.blocks, block, column, zero_points);
    for (const Size block_end = smaller(k + matrix.block_size, depth); k < block_end; ++word_row) {
      fetch_next_panels<Vectors>(words, word_rows * panel_width, word_row);
      Int codes[Vectors];
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        codes[v] = load(words + word_row * panel_width + across_panels(v, word_rows * panel_width));
      }
      for (const Size end = smaller(k + in_word, block_end); k < end; ++k) {
        ARMNN_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          visit(k, v, (to_float(codes[v] & mask) - zero_points[v]) * scales[v]);
          codes[v] = codes[v] >> bits;
        }
      }
    }
  }
}

__attribute__((flatten)) void widen(const NarrowMatrix& matrix, Size column, float* panel) {
  for_each_weight<panel_vectors>(matrix, column,
                                 [=](Size k, int v, Float x) { store(panel + k * panel_width + v * width, x); });
}

template <int Rows, int Vectors>
__attribute__((flatten, noinline)) void multiply_tile(const Gemm& gemm, const NarrowMatrix& matrix, Size first_column,
                                                      Size column) {
  Sums<Rows, Vectors> sums(gemm, column);
  const float* const a = gemm.a;
  const Size stride = gemm.row_stride;
  for_each_weight<Vectors>(matrix, first_column + column, [&](Size k, int v, Float weights) {
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) sums.at[row][v] = fma(a[row * stride + k], weights, sums.at[row][v]);
  });
  sums.finish(gemm, 0, column);
}

template <int Rows = NarrowKernels::most_rows>
void multiply(const Gemm& gemm, const NarrowMatrix& matrix, Size first_column) {
  if constexpr (Rows > 1) {
    if (gemm.rows < Rows) return multiply<Rows - 1>(gemm, matrix, first_column);
  }
  // Enough sums are under way to hide their latency.
  constexpr int wide = larger(Rows == 1 ? 4 : 2, panel_vectors);
  Size column = 0;
  for (; column + wide * width <= gemm.columns; column += wide * width) {
    multiply_tile<Rows, wide>(gemm, matrix, first_column, column);
  }
  for (; column < gemm.columns; column += panel_width) {
    multiply_tile<Rows, panel_vectors>(gemm, matrix, first_column, column);
  }
  activate_output(gemm);
}

}  // namespace

template <>
const NarrowKernels& table() {
  static constexpr NarrowKernels kernels{widen, multiply};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
