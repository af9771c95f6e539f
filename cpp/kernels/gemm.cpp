#include "kernels/gemm.hpp"

#include "kernels/activation_math.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

constexpr int max_vectors = register_count / 8;

// As many rows as leave registers for B and for A, and general registers for their addresses.
constexpr int max_rows(int vectors) {
#ifdef ARMNN_HAS_LANE_FMA
  return vectors == 4 ? 5 : vectors == 3 ? 6 : 8;
#else
  return vectors == max_vectors ? 6 : 8;
#endif
}

// The part of B that the rows pass over stays in a first-level cache of 32 KiB, and those rows in the second level.
constexpr Size block_elements = 6 * 1024;
constexpr Size block_rows = 240;

// A strip of columns and a range of k.
struct Block {
  const Gemm& gemm;
  Size column;
  int last_lanes;  // of the strip's last vector
  const float* a;
  const Size* run_offsets;
  Size runs, run_length;
  const float* b;
  Size panel_stride;
  bool is_first, is_last;
};

template <int Rows, int Vectors>
struct Tile {
  Float sums[Rows][Vectors];

  // Calls body(sum, row, column, lanes) on every register.
  template <class Body>
  ARMNN_INLINE void for_each(int last_lanes, Body body) {
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        if (v < Vectors - 1 || last_lanes == width) {
          body(sums[row][v], row, v * width, AllLanes{});
        } else {
          body(sums[row][v], row, v * width, last_lanes);
        }
      }
    }
  }

  // One step along k; multiply_add(row, b, sum) supplies A.
  template <class MultiplyAdd>
  ARMNN_INLINE void step(const float* b, Size panel_stride, MultiplyAdd multiply_add) {
    Float columns[Vectors];
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      columns[v] = load(b + v * width / panel_width * panel_stride + v * width % panel_width);
    }
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[row][v] = multiply_add(row, columns[v], sums[row][v]);
    }
  }

  ARMNN_INLINE void accumulate(const Block& block, const Size* row_offsets) {
    const float* a[Rows];
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) a[row] = block.a + row_offsets[row];
    const float* b = block.b;
    const Size panel_stride = block.panel_stride;
    for (Size run = 0; run < block.runs; ++run) {
      Size k = block.run_offsets[run];
      const Size end = k + block.run_length;
#ifdef ARMNN_HAS_LANE_FMA
      for (; k + width <= end; k += width, b += width * panel_width) {
        Float lanes[Rows];
        ARMNN_UNROLL
        for (int row = 0; row < Rows; ++row) lanes[row] = load(a[row] + k);
        step(b, 0, [&](int row, Float x, Float sum) { return fma_lane<0>(lanes[row], x, sum); });
        step(b + panel_width, 0, [&](int row, Float x, Float sum) { return fma_lane<1>(lanes[row], x, sum); });
        step(b + 2 * panel_width, 0, [&](int row, Float x, Float sum) { return fma_lane<2>(lanes[row], x, sum); });
        step(b + 3 * panel_width, 0, [&](int row, Float x, Float sum) { return fma_lane<3>(lanes[row], x, sum); });
      }
#endif
      for (; k < end; ++k, b += panel_width) {
        step(b, panel_stride, [&](int row, Float x, Float sum) { return fma(a[row][k], x, sum); });
      }
    }
  }
};

template <int Rows, int Vectors>
__attribute__((flatten, noinline)) void multiply_tile(const Block& block, Size first_row) {
  const Gemm& gemm = block.gemm;
  const Size stride = gemm.output_stride, corner = first_row * stride + block.column;
  float* output = gemm.output + corner;
  Tile<Rows, Vectors> tile;

  static constexpr float zeros[Vectors * width] = {};
  const float* start = !block.is_first ? output : gemm.bias ? gemm.bias + block.column : zeros;
  const Size start_stride = block.is_first ? 0 : stride;
  tile.for_each(block.last_lanes, [&](Float& sum, int row, int column, auto lanes) {
    sum = load(start + row * start_stride + column, lanes);
  });

  tile.accumulate(block, gemm.row_offsets + first_row);

  const auto function = block.is_last ? gemm.activation.function : ActivationFunction::identity;
  if (block.is_last && gemm.residual) {
    tile.for_each(block.last_lanes, [&](Float& sum, int row, int column, auto lanes) {
      sum = sum + load(gemm.residual + corner + row * stride + column, lanes);
    });
  }
  if (function == ActivationFunction::relu) tile.for_each(width, [](Float& sum, int, int, auto) { sum = relu(sum); });
  tile.for_each(block.last_lanes, [&](Float& sum, int row, int column, auto lanes) {
    store(output + row * stride + column, sum, lanes);
  });
  if (function != ActivationFunction::identity && function != ActivationFunction::relu) {
    for (int row = 0; row < Rows; ++row, output += stride) {
      activate_span(gemm.activation, output, output, (Vectors - 1) * width + block.last_lanes);
    }
  }
}

template <int Vectors, int Rows = max_rows(Vectors)>
ARMNN_INLINE void multiply_rows(const Block& block, Size row, Size end) {
  // A last tile of one or two rows would wait on its own sums, so it takes rows from the one before.
  for (; end - row == Rows || end - row >= Rows + Rows / 2 + (Rows == 1 ? 0 : 1); row += Rows) {
    multiply_tile<Rows, Vectors>(block, row);
  }
  if constexpr (Rows > 1) {
    if (row < end) multiply_rows<Vectors, Rows - 1>(block, row, end);
  }
}

template <int Vectors = max_vectors>
void multiply_strip(const Gemm& gemm, Size column, Size first_row, Size end_row) {
  const Size columns = smaller(gemm.columns - column, Vectors * width);
  if constexpr (Vectors > 1) {
    if (columns <= (Vectors - 1) * width) return multiply_strip<Vectors - 1>(gemm, column, first_row, end_row);
  }
  // A block is whole runs, or an even share of one long run.
  constexpr Size max_depth = block_elements / larger(Vectors * width, panel_width);
  const Size shares = (gemm.run_length + max_depth - 1) / max_depth;
  const Size length = (gemm.run_length + shares - 1) / shares, runs = larger(max_depth / gemm.run_length, 1);
  const Size panel_stride = gemm.runs * gemm.run_length * panel_width;
  const float* strip = gemm.panels + column / panel_width * panel_stride + column % panel_width;
  for (Size run = 0; run < gemm.runs; run += runs) {
    for (Size k = 0; k < gemm.run_length; k += length) {
      const Block block{.gemm = gemm,
                        .column = column,
                        .last_lanes = int(columns) - (Vectors - 1) * width,
                        .a = gemm.a + k,
                        .run_offsets = gemm.run_offsets + run,
                        .runs = smaller(runs, gemm.runs - run),
                        .run_length = smaller(length, gemm.run_length - k),
                        .b = strip + (run * gemm.run_length + k) * panel_width,
                        .panel_stride = panel_stride,
                        .is_first = run == 0 && k == 0,
                        .is_last = run + runs >= gemm.runs && k + length >= gemm.run_length};
      multiply_rows<Vectors>(block, first_row, end_row);
    }
  }
}

void multiply(const Gemm& gemm) {
  for (Size row = 0; row < gemm.rows; row += block_rows) {
    for (Size column = 0; column < gemm.columns; column += max_vectors * width) {
      multiply_strip(gemm, column, row, smaller(row + block_rows, gemm.rows));
    }
  }
}

Size saturate_fma(Size rounds) {
  constexpr int chains = register_count - 4;
  Float sums[chains];
  ARMNN_UNROLL
  for (int i = 0; i < chains; ++i) sums[i] = float(i + 2);
  for (Size round = 0; round < rounds; ++round) {
    ARMNN_UNROLL
    for (Float& sum : sums) sum = fma(sum, 0.5f, 0.5f);
  }
  // Each chain has converged to 1, and using it keeps the compiler from dropping the loop.
  Float total = 0.0f;
  ARMNN_UNROLL
  for (Float sum : sums) total = total + sum;
  return rounds * Size(sum_lanes(total));
}

}  // namespace

template <>
const GemmKernels& table() {
  static constexpr GemmKernels kernels{multiply, saturate_fma};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
