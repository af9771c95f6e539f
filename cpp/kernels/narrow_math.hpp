// What the kernels on a NarrowMatrix share.
#pragma once

#include "kernels/activation_math.hpp"
#include "kernels/narrow_matrix.hpp"

namespace armnn_py::ARMNN_ISA {

inline constexpr int panel_vectors = panel_width / width;

// Where vector `v` of some neighbouring panels lies, from the first one's.
ARMNN_INLINE constexpr Size across_panels(int v, Size panel_stride) {
  return v / panel_vectors * panel_stride + v % panel_vectors * width;
}

// One block's scales or zero points, from `lane` of the panel that starts at `column` on.
template <int Vectors>
ARMNN_INLINE void load_block(AnyFloats panels, Size blocks, Size block, Size column, Float (&values)[Vectors],
                             int lane = 0) {
  with_floats(panels, [&](auto* data) __attribute__((always_inline)) {
    data += column * blocks + block * panel_width + lane;
    prefetch<Cache::first>(data, 8 * panel_width);
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) values[v] = load(data + across_panels(v, blocks * panel_width));
  });
}

// Sums for the rows and columns of a Gemm from a corner on. They may reach beyond its last column.
template <int Rows, int Vectors>
struct Sums {
  Float at[Rows][Vectors];

  ARMNN_INLINE Sums(const Gemm& gemm, Size column) {
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Size own = column + v * width, lanes = smaller(gemm.columns - own, width);
      const Float bias = gemm.bias && lanes > 0 ? load(gemm.bias + own, int(lanes)) : 0.0f;
      ARMNN_UNROLL
      for (int row = 0; row < Rows; ++row) at[row][v] = bias;
    }
  }

  // All of the epilogue but the activation.
  ARMNN_INLINE void finish(const Gemm& gemm, Size first_row, Size column) const {
    const auto write = [&](int v, auto lanes) __attribute__((always_inline)) {
      ARMNN_UNROLL
      for (int row = 0; row < Rows; ++row) {
        Float sum = at[row][v];
        if (gemm.residual) {
          const Float other = load(gemm.residual + (first_row + row) * gemm.output_stride + column + v * width, lanes);
          sum = gemm.is_gated ? sum * other : sum + other;
        }
        store(gemm.output + (first_row + row) * gemm.output_stride + column + v * width, sum, lanes);
      }
    };
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Size left = gemm.columns - column - v * width;
      if (left > 0) left >= width ? write(v, AllLanes{}) : write(v, int(left));
    }
  }
};

ARMNN_INLINE void activate_output(const Gemm& gemm) {
  for (Size row = 0; gemm.activation.function != ActivationFunction::none && row < gemm.rows; ++row) {
    float* const output = gemm.output + row * gemm.output_stride;
    activate_span(gemm.activation, output, output, gemm.columns);
  }
}

}  // namespace armnn_py::ARMNN_ISA
