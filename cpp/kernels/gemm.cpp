#include "kernels/gemm.hpp"

#include "kernels/activation_math.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// The vectors across a tile, and as many rows as leave registers for B, for A and for their addresses.
constexpr int tile_vectors = register_count / 8;
constexpr int tile_rows(int vectors) {
#ifdef ARMNN_HAS_LANE_FMA
  return vectors == 4 ? 5 : vectors == 3 ? 6 : 8;
#else
  return vectors == tile_vectors ? 6 : 8;
#endif
}
// With very few rows a tile is this wide instead, so that enough sums are under way to hide their latency.
constexpr int wide_vectors = 8;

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
      for (int v = 0; v < Vectors - 1; ++v) body(sums[row][v], row, v * width, AllLanes{});
    }
    const auto last_column = [&](auto lanes) {
      ARMNN_UNROLL
      for (int row = 0; row < Rows; ++row) body(sums[row][Vectors - 1], row, (Vectors - 1) * width, lanes);
    };
    last_lanes == width ? last_column(AllLanes{}) : last_column(last_lanes);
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

  // `ahead` is the distance from the first panel to the part of B that this tile fetches for a later block.
  ARMNN_INLINE void accumulate(const Block& block, Size first_row, Size ahead) {
    const Gemm& gemm = block.gemm;
    const float* a[Rows];
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      a[row] = block.a + (gemm.row_offsets ? gemm.row_offsets[first_row + row] : (first_row + row) * gemm.row_stride);
    }
    const float* b = block.b;
    const Size panel_stride = block.panel_stride;
    for (Size run = 0; run < block.runs; ++run) {
      Size k = block.run_offsets[run];
      const Size end = k + block.run_length;
#ifdef ARMNN_HAS_LANE_FMA
      for (; k + width <= end; k += width) {
        Float lanes[Rows];
        ARMNN_UNROLL
        for (int row = 0; row < Rows; ++row) lanes[row] = load(a[row] + k);
        const auto step_lane = [&]<int Lane>() {
          step(b, panel_stride, [&](int row, Float x, Float sum) { return fma_lane<Lane>(lanes[row], x, sum); });
          b += panel_width;
        };
        prefetch(b, ahead);
        step_lane.template operator()<0>();
        step_lane.template operator()<1>();
        step_lane.template operator()<2>();
        step_lane.template operator()<3>();
      }
#endif
      for (; k < end; ++k, b += panel_width) {
        prefetch(b, ahead);
        step(b, panel_stride, [&](int row, Float x, Float sum) { return fma(a[row][k], x, sum); });
      }
    }
  }
};

template <int Rows, int Vectors>
__attribute__((flatten, noinline)) void multiply_tile(const Block& block, Size first_row, Size ahead) {
  const Gemm& gemm = block.gemm;
  const Size stride = gemm.output_stride;
  float* output = gemm.output + first_row * stride + block.column;
  Tile<Rows, Vectors> tile;

  if (block.is_first && !gemm.bias) {
    tile.for_each(width, [](Float& sum, int, int, auto) { sum = 0.0f; });
  } else {
    const Size start_stride = block.is_first ? gemm.bias_stride : stride;
    const float* start = (block.is_first ? gemm.bias : gemm.output) + first_row * start_stride + block.column;
    tile.for_each(block.last_lanes, [&](Float& sum, int row, int column, auto lanes) {
      sum = load(start + row * start_stride + column, lanes);
    });
  }

  tile.accumulate(block, first_row, ahead);

  const auto function = block.is_last ? gemm.activation.function : ActivationFunction::identity;
  if (block.is_last && gemm.residual) {
    tile.for_each(block.last_lanes, [&](Float& sum, int row, int column, auto lanes) {
      sum = sum + load(gemm.residual + (first_row + row) * gemm.residual_stride + block.column + column, lanes);
    });
  }
  if (function == ActivationFunction::relu) tile.for_each(width, [](Float& sum, int, int, auto) { sum = relu(sum); });
  tile.for_each(block.last_lanes, [&](Float& sum, int row, int column, auto lanes) {
    store(output + row * stride + column, sum, lanes);
  });
  if (function != ActivationFunction::identity && function != ActivationFunction::relu) {
    const Size columns = (Vectors - 1) * width + block.last_lanes;
    if (columns == stride) return activate_span(gemm.activation, output, output, Rows * columns);
    for (int row = 0; row < Rows; ++row, output += stride) activate_span(gemm.activation, output, output, columns);
  }
}

template <int Vectors, int Rows = tile_rows(Vectors)>
ARMNN_INLINE void multiply_any_tile(Size rows, const Block& block, Size first_row, Size ahead) {
  if (rows == Rows) return multiply_tile<Rows, Vectors>(block, first_row, ahead);
  if constexpr (Rows > 1) multiply_any_tile<Vectors, Rows - 1>(rows, block, first_row, ahead);
}

// The columns from `column` on that fit in `vectors`, over all of k.
Block whole_strip(const Gemm& gemm, Size column, int vectors) {
  static constexpr Size one_run[] = {0};
  const Size panel_stride = gemm.runs * gemm.run_length * panel_width;
  return {.gemm = gemm,
          .column = column,
          .last_lanes = int(smaller(gemm.columns - column - (vectors - 1) * width, width)),
          .a = gemm.a,
          .run_offsets = gemm.run_offsets ? gemm.run_offsets : one_run,
          .runs = gemm.runs,
          .run_length = gemm.run_length,
          .b = gemm.panels + column / panel_width * panel_stride + column % panel_width,
          .panel_stride = panel_stride,
          .is_first = true,
          .is_last = true};
}

// Each of the first tiles fetches one panel of the block that lies `next` further on in B.
template <int Vectors>
ARMNN_INLINE void multiply_block(const Block& block, Size row, Size end, Size next) {
  constexpr Size panels = (Vectors * width + panel_width - 1) / panel_width, most = tile_rows(Vectors);
  for (Size tile = 0; row < end; ++tile) {
    // A last tile of one or two rows would wait on its own sums, so the last two share what is left.
    const Size left = end - row, rows = left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
    multiply_any_tile<Vectors>(rows, block, row, tile < panels ? next + tile * block.panel_stride : 0);
    row += rows;
  }
}

template <int Vectors = tile_vectors>
void multiply_strip(const Gemm& gemm, Size column, Size first_row, Size end_row) {
  if constexpr (Vectors > 1) {
    if (gemm.columns - column <= (Vectors - 1) * width) {
      return multiply_strip<Vectors - 1>(gemm, column, first_row, end_row);
    }
  }
  constexpr Size panels = (Vectors * width + panel_width - 1) / panel_width;
  constexpr Size max_depth = block_elements / (panels * panel_width);
  const Block strip = whole_strip(gemm, column, Vectors);
  const Size depth = gemm.runs * gemm.run_length, next_strip = panels * strip.panel_stride;
  if (depth <= max_depth + max_depth / 3 || end_row - first_row <= tile_rows(Vectors)) {
    return multiply_block<Vectors>(strip, first_row, end_row, next_strip);
  }
  // A block is whole runs, or an even share of one long run.
  const Size shares = (gemm.run_length + max_depth - 1) / max_depth;
  const Size length = ((gemm.run_length + shares - 1) / shares + 3) / 4 * 4;
  const Size runs = larger(max_depth / gemm.run_length, 1);
  for (Size run = 0; run < gemm.runs; run += runs) {
    for (Size k = 0; k < gemm.run_length; k += length) {
      Block block = strip;
      block.a += k;
      block.run_offsets += run;
      block.runs = smaller(runs, gemm.runs - run);
      block.run_length = smaller(length, gemm.run_length - k);
      const Size start = run * gemm.run_length + k, count = block.runs * block.run_length;
      block.b += start * panel_width;
      block.is_first = start == 0;
      block.is_last = start + count == depth;
      const Size next = block.is_last ? next_strip - start * panel_width : count * panel_width;
      multiply_block<Vectors>(block, first_row, end_row, next);
    }
  }
}

// Returns how many columns it did.
template <int Rows>
Size multiply_wide(const Gemm& gemm) {
  Size column = 0;
  for (; column + (wide_vectors - 1) * width < gemm.columns; column += wide_vectors * width) {
    multiply_tile<Rows, wide_vectors>(whole_strip(gemm, column, wide_vectors), 0, 0);
  }
  return column;
}

void multiply(const Gemm& gemm) {
  Size first_column = 0;
  if (gemm.rows == 1) first_column = multiply_wide<1>(gemm);
  if (gemm.rows == 2 && register_count > 16) first_column = multiply_wide<2>(gemm);
  for (Size row = 0, end; row < gemm.rows; row = end) {
    end = gemm.rows - row < block_rows + block_rows / 2 ? gemm.rows : row + block_rows;
    for (Size column = first_column; column < gemm.columns; column += tile_vectors * width) {
      multiply_strip(gemm, column, row, end);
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
