#include "kernels/gemm.hpp"

#include "kernels/activation_math.hpp"
#include "simd/registers.hpp"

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
// A B of this size, such as a vocabulary's, comes from memory. Fetching one that is cached cost 20% on an AMD EPYC.
[[maybe_unused]] constexpr Size uncached_elements = 1 << 23;

// A block of B, one tile wide and this deep, shares the second-level cache with so many elements of A. Shallower blocks
// that fit the first level were 3 to 8% slower on Zen 3 and 4, for they load and store the sums more often.
constexpr Size max_depth = width == 16 ? 768 : 1536;
constexpr Size block_elements = (width == 16 ? 96 : 48) * 1024;
constexpr Size fewest_block_rows = 30, most_block_rows = 120;
constexpr Size cached_elements = 64 * 1024;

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
  Size next;  // how far on in B the block after this one lies
  Clamp clamp;
  Size fetch_bytes = 0;  // of each of that block's panels, which a tile fetches with each step
};

constexpr int panels_of(int vectors) { return (vectors * width + panel_width - 1) / panel_width; }
// Tiles take turns to fetch so many panels.
constexpr int fetches_of(int vectors) { return panels_of(vectors) == 4 ? 2 : panels_of(vectors); }

template <int Rows, int Vectors>
struct Tile {
  Float sums[Rows][Vectors];

  template <class Body>
  ARMNN_INLINE void for_each(Body body) {
    ARMNN_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i) body(sums[i / Vectors][i % Vectors]);
  }

  // Calls body(sum, address, lanes) on every register, with its place in the matrix that starts at `corner`.
  template <class T, class Body>
  ARMNN_INLINE void for_each(T* corner, Size stride, int last_lanes, Body body) {
    const auto walk = [&](auto lanes) {
      ARMNN_UNROLL
      for (int row = 0; row < Rows; ++row, corner = opaque(corner + stride)) {
        ARMNN_UNROLL
        for (int v = 0; v < Vectors - 1; ++v) body(sums[row][v], corner + v * width, AllLanes{});
        body(sums[row][Vectors - 1], corner + (Vectors - 1) * width, lanes);
      }
    };
    last_lanes == width ? walk(AllLanes{}) : walk(last_lanes);
  }

  // AVX2's masked store is slow on AMD's cores, so there part of a vector goes through a buffer, in pieces.
  ARMNN_INLINE void store_at(float* corner, Size stride, int last_lanes) {
    if (width != 8 || __builtin_expect(last_lanes == width, 1)) {
      return for_each(corner, stride, last_lanes, [](Float& sum, float* to, auto lanes) { store(to, sum, lanes); });
    }
    float parts[Rows][width];
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      ARMNN_UNROLL
      for (int v = 0; v < Vectors - 1; ++v) store(corner + row * stride + v * width, sums[row][v]);
      store(parts[row], sums[row][Vectors - 1]);
    }
    ARMNN_UNROLL
    for (int piece = width / 2; piece > 0; piece /= 2) {
      if (!(last_lanes & piece)) continue;
      const int done = last_lanes & -2 * piece;
      float* to = corner + (Vectors - 1) * width + done;
      ARMNN_UNROLL
      for (int row = 0; row < Rows; ++row, to = opaque(to + stride)) __builtin_memcpy(to, parts[row] + done, 4 * piece);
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

  // Meanwhile it fetches its share of the next block of B. All at once, that would come slower than a tile runs.
  ARMNN_INLINE void accumulate(const Block& block, Size first_row, Size tile) {
    const Gemm& gemm = block.gemm;
    constexpr int panels = panels_of(Vectors), fetches = fetches_of(Vectors), turns = panels / fetches;
    const Size fetch_bytes = block.fetch_bytes;
    const char* fetch = (const char*)displaced(block.b, block.next + tile % turns * fetches * block.panel_stride);
    fetch = displaced(fetch, tile / turns * fetch_bytes * block.runs * block.run_length);
    const auto fetch_next = [&](int steps) {
      if constexpr (Vectors == wide_vectors) return;
      ARMNN_UNROLL
      for (int panel = 0; panel < fetches; ++panel) prefetch((const float*)fetch, panel * block.panel_stride);
      fetch = displaced(fetch, steps * fetch_bytes);
    };
    const float* a[Rows];
    if (gemm.row_offsets) {
      ARMNN_UNROLL
      for (int row = 0; row < Rows; ++row) a[row] = block.a + gemm.row_offsets[first_row + row];
    } else {
      a[0] = block.a + first_row * gemm.row_stride;
      ARMNN_UNROLL
      for (int row = 1; row < Rows; ++row) a[row] = opaque(a[row - 1] + gemm.row_stride);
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
          if (Lane % 2 == 0) fetch_next(2);
          step(b, panel_stride, [&](int row, Float x, Float sum) { return fma_lane<Lane>(lanes[row], x, sum); });
          b += panel_width;
        };
        step_lane.template operator()<0>();
        step_lane.template operator()<1>();
        step_lane.template operator()<2>();
        step_lane.template operator()<3>();
      }
#else
      if (Vectors == wide_vectors && width == 16 && gemm.columns * (panel_stride / panel_width) >= uncached_elements) {
        // Memory serves one stream faster than a stream for each panel, so the next strip is fetched in its own order.
        for (; k < end; ++k, b += panel_width) {
          const Size next = block.next + (b - block.b) * panels;
          ARMNN_UNROLL
          for (int line = 0; line < panels; ++line) prefetch(block.b, next + line * panel_width);
          step(b, panel_stride, [&](int row, Float x, Float sum) { return fma(a[row][k], x, sum); });
        }
      }
      if (width == 8 && fetch_bytes == 0) {
#pragma GCC unroll 2
        for (; k < end; ++k, b += panel_width) {
          step(b, panel_stride, [&](int row, Float x, Float sum) { return fma(a[row][k], x, sum); });
        }
      }
#endif
      for (; k < end; ++k, b += panel_width) {
        fetch_next(1);
        step(b, panel_stride, [&](int row, Float x, Float sum) { return fma(a[row][k], x, sum); });
      }
    }
  }
};

template <int Rows, int Vectors>
ARMNN_INLINE void multiply_tile(const Block& block, Size first_row, Size index) {
  const Gemm& gemm = block.gemm;
  Tile<Rows, Vectors> tile;
  const auto over = [&](auto* matrix, Size stride, auto body) {
    tile.for_each(matrix + first_row * stride + block.column, stride, block.last_lanes, body);
  };

  if (const float* start = block.is_first ? gemm.bias : gemm.output) {
    over(start, block.is_first ? gemm.bias_stride : gemm.output_stride,
         [](Float& sum, const float* from, auto lanes) { sum = load(from, lanes); });
  } else {
    tile.for_each([](Float& sum) { sum = 0.0f; });
  }
  tile.accumulate(block, first_row, index);
  if (block.is_last && gemm.residual) {
    const auto add = [](Float& sum, const float* from, auto lanes) { sum = sum + load(from, lanes); };
    const auto gate = [](Float& sum, const float* from, auto lanes) { sum = sum * load(from, lanes); };
    gemm.is_gated ? over(gemm.residual, gemm.output_stride, gate) : over(gemm.residual, gemm.output_stride, add);
  }
  if (block.is_last && gemm.slopes) {
    over(gemm.slopes, 0,
         [](Float& sum, const float* from, auto lanes) { sum = select(sum < 0.0f, sum * load(from, lanes), sum); });
  }
  if (block.is_last) block.clamp.on_all([&](auto body) { tile.for_each(body); });
  tile.store_at(gemm.output + first_row * gemm.output_stride + block.column, gemm.output_stride, block.last_lanes);
}

// Does `count` tiles, the first of which is tile `index` of its block.
template <int Rows, int Vectors>
__attribute__((flatten, noinline)) void multiply_tiles(const Block& block, Size row, Size index, Size count) {
  // Nothing is kept from one tile to the next, which would take registers from the sums.
  for (Size i = 0; i < count; ++i) multiply_tile<Rows, Vectors>(*opaque(&block), row + i * Rows, index + i);
}

template <int Vectors, int Rows = tile_rows(Vectors)>
ARMNN_INLINE void multiply_any_tile(Size rows, const Block& block, Size first_row, Size index) {
  if (rows == Rows) return multiply_tiles<Rows, Vectors>(block, first_row, index, 1);
  if constexpr (Rows > 1) multiply_any_tile<Vectors, Rows - 1>(rows, block, first_row, index);
}

// The columns from `column` on that fit in `vectors`, over all of k.
Block whole_strip(const Gemm& gemm, Size column, int vectors) {
  static constexpr Size one_run[] = {0};
  const Size panel_stride = gemm.panel_depth * panel_width;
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
          .is_last = true,
          .next = (gemm.backwards ? -1 : 1) * panels_of(vectors) * panel_stride,
          .clamp = Clamp(gemm.activation)};
}

template <int Vectors>
ARMNN_INLINE void multiply_block(Block& block, Size row, Size end) {
  constexpr Size most = tile_rows(Vectors), turns = panels_of(Vectors) / fetches_of(Vectors);
  const auto shares = unsigned(larger((end - row + most - 1) / most / turns, 1));
  // After the first rows, a small B is in the cache already.
  const bool is_cached = row > 0 && block.gemm.columns * block.gemm.panel_depth <= cached_elements;
  block.fetch_bytes = is_cached ? 0 : (unsigned(panel_width * sizeof(float)) + shares - 1) / shares;
  // A last tile of one or two rows would wait on its own sums, so the last two share what is left.
  Size tile = (end - row) / most - ((end - row) % most > 0 && end - row > most);
  if (tile > 0) multiply_tiles<most, Vectors>(block, row, 0, tile);
  for (row += tile * most; row < end; ++tile) {
    const Size left = end - row, rows = left <= most ? left : (left + 1) / 2;
    multiply_any_tile<Vectors>(rows, block, row, tile);
    row += rows;
  }
}

template <int Vectors>
void multiply_strip(const Gemm& gemm, Size column, Size first_row, Size end_row) {
  if constexpr (Vectors > 1) {
    if (gemm.columns - column <= (Vectors - 1) * width) {
      return multiply_strip<Vectors - 1>(gemm, column, first_row, end_row);
    }
  }
  Block strip = whole_strip(gemm, column, Vectors);
  const Size depth = gemm.runs * gemm.run_length;
  if (depth <= max_depth + max_depth / 3) return multiply_block<Vectors>(strip, first_row, end_row);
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
      block.next = block.is_last ? strip.next - start * panel_width : count * panel_width;
      multiply_block<Vectors>(block, first_row, end_row);
    }
  }
}

// Calls body(column) with the start of each strip between two columns.
template <int Vectors, class Body>
ARMNN_INLINE void for_each_strip(const Gemm& gemm, Size first, Size end, Body body) {
  constexpr Size strip = Vectors * width;
  const Size count = (end - first + strip - 1) / strip;
  for (Size i = 0; i < count; ++i) body(first + (gemm.backwards ? count - 1 - i : i) * strip);
}

// Returns how many columns it did.
template <int Rows>
Size multiply_wide(const Gemm& gemm) {
  const Size end = (gemm.columns + width - 1) / (wide_vectors * width) * wide_vectors * width;
  for_each_strip<wide_vectors>(gemm, 0, end, [&](Size column) {
    multiply_tiles<Rows, wide_vectors>(whole_strip(gemm, column, wide_vectors), 0, 0, 1);
  });
  return end;
}

void activate_rows(const Gemm& gemm, Size row, Size end) {
  const Size at_once = gemm.columns == gemm.output_stride ? end - row : 1;
  for (; row < end; row += at_once) {
    float* output = gemm.output + row * gemm.output_stride;
    activate_span(gemm.activation, output, output, at_once * gemm.columns);
  }
}

template <int Vectors>
void multiply_from(const Gemm& gemm, Size first_column) {
  Size block_rows = most_block_rows;
  while (block_rows > fewest_block_rows && block_rows * gemm.runs * gemm.run_length > block_elements) block_rows /= 2;
  for (Size row = 0, end; row < gemm.rows; row = end) {
    end = gemm.rows - row < block_rows + block_rows / 2 ? gemm.rows : row + block_rows;
    for_each_strip<Vectors>(gemm, first_column, gemm.columns,
                            [&](Size column) { multiply_strip<Vectors>(gemm, column, row, end); });
    if (!Clamp(gemm.activation).is_enough) activate_rows(gemm, row, end);
  }
}

void multiply(const Gemm& gemm) {
  if constexpr (width == 16) {
    // Narrower strips take these rows in one tile, and so read B once.
    const bool spares_tile = gemm.rows > tile_rows(4) && gemm.rows <= tile_rows(3);
    if (spares_tile && gemm.columns >= 256) return multiply_from<3>(gemm, 0);
  }
  Size done = 0;
  if (gemm.rows == 1) done = multiply_wide<1>(gemm);
  if (gemm.rows == 2 && register_count > 16) done = multiply_wide<2>(gemm);
  multiply_from<tile_vectors>(gemm, done);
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
