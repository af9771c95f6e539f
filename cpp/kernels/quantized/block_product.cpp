#include "kernels/quantized/block_product.hpp"

#include "kernels/narrow_math.hpp"
#include "simd/codes.hpp"

#if defined(ARMNN_BYTES_ON_neon) && defined(__ARM_FEATURE_DOTPROD)
#define ARMNN_HAS_NIBBLE_TILES
#include "kernels/quantized/nibble_tiles.hpp"
#endif

namespace armnn_py::ARMNN_ISA {
namespace {

constexpr Size header_bytes = BlockProductKernels::header_bytes;
// Below this, 127 / peak could overflow.
constexpr float least_peak = 0x1p-120f;
// Unrolled, the scalar build takes a minute to compile.
constexpr int unrolled_groups = width > 1 ? 8 : 1;

// Calls body(row, count) for each tile. Counts are powers of 2, and come as types.
template <int Count = CodeSums::tile_rows, class Body>
ARMNN_INLINE void for_each_tile(Size row, Size end, Body body) {
  for (; row + Count <= end; row += Count) body.template operator()<Count>(row);
  if constexpr (Count > 1) for_each_tile<Count / 2>(row, end, body);
}

template <class Combine>
ARMNN_INLINE Int fold_ints(Int a, Combine combine) {
  return bits(fold_lanes(from_bits(a), [=](Float x, Float y) { return from_bits(combine(bits(x), bits(y))); }));
}

ARMNN_INLINE void quantize_block(const float* a, Size count, Size size, int factor, std::int8_t* record) {
  // As integers, NaN lies above infinity.
  Int peaks = 0, total = 0;
  for_each_vector(count, [&](Size i, auto lanes) { peaks = max(peaks, bits(abs(load(a + i, lanes)))); });
  const Float peak = from_bits(fold_ints(peaks, [](Int x, Int y) { return max(x, y); }));
  const Mask is_finite = peak < infinity, is_usual = is_finite & (least_peak <= peak);
  const Float inverse = 127.0f / peak;
  if (count < size) __builtin_memset(record + header_bytes, 0, size);
  for_each_vector(count, [&](Size i, auto lanes) {
    const Int steps = bits(select(is_usual, load(a + i, lanes) * inverse, 0.0f) + rounder) - bits(rounder);
    store(record + header_bytes + i, steps);
    total = total + steps;
  });
  float step[width];
  std::int32_t taken[width];
  store(step, select(is_usual, peak / 127.0f, select(is_finite, 0.0f, not_a_number)));
  store(taken, fold_ints(total, [](Int x, Int y) { return x + y; }));
  taken[0] *= factor;
  __builtin_memcpy(record, step, 4);
  __builtin_memcpy(record + 4, taken, 4);
}

// Puts each input where its code is, once one field of each byte of a word is taken: every second or fourth code.
ARMNN_INLINE void order_as_codes(std::int8_t* inputs, Size size, int bits) {
  using Sixteen = std::int8_t __attribute__((vector_size(16)));
  for (Size i = 0; bits < 8 && i < size; i += 16) {
    Sixteen x;
    __builtin_memcpy(&x, inputs + i, 16);
    x = bits == 4 ? __builtin_shufflevector(x, x, 0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15)
                  : __builtin_shufflevector(x, x, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    __builtin_memcpy(inputs + i, &x, 16);
  }
}

__attribute__((flatten, noinline)) void quantize_tile(const float* a, Size rows, const NarrowMatrix& matrix,
                                                      std::int8_t* records) {
  const Size size = matrix.block_size, depth = matrix.depth, blocks = matrix.blocks, record_bytes = header_bytes + size;
  const int factor = matrix.zero_points.data ? -1 : -(1 << (matrix.bits - 1));
  for (Size row = 0; row < rows; ++row) {
    for (Size block = 0; block < blocks; ++block) {
      const float* const inputs = a + row * depth + block * size;
      std::int8_t* const record = records + (block * rows + row) * record_bytes;
      const Size count = smaller(size, depth - block * size);
      count == 32 && size == 32 ? quantize_block(inputs, 32, 32, factor, record)
                                : quantize_block(inputs, count, size, factor, record);
    }
  }
  for (Size i = 0; i < blocks * rows; ++i) order_as_codes(records + i * record_bytes + header_bytes, size, matrix.bits);
}

void quantize(const float* a, Size rows, const NarrowMatrix& matrix, std::int8_t* records) {
  const Size row_bytes = matrix.blocks * (header_bytes + matrix.block_size);
  for_each_tile(0, rows, [&]<int Rows>(Size row) {
    quantize_tile(a + row * matrix.depth, Rows, matrix, records + row * row_bytes);
  });
}

// Adds the products of `Run` codes of a panel. Those of 8 bits take two calls, one for each half.
template <int Bits, int Run, int Half, int Rows>
ARMNN_INLINE void add_run(Int (&totals)[Rows][panel_vectors], const std::int32_t* words, const std::int8_t* inputs,
                          Size record_bytes) {
  constexpr int fields = 8 / Bits, mask = Bits == 2 ? 0x03030303 : 0x0F0F0F0F;
  CodeSums sums[Rows][panel_vectors]{};
#pragma GCC unroll unrolled_groups
  for (int group = 0; group < Run / 4; ++group) {
    const std::int32_t* const line = words + group / fields * panel_width;
    if (group % fields == 0 && Half == 0) prefetch<Cache::first>(line, 32 * panel_width);
    Int codes[panel_vectors];
    ARMNN_UNROLL
    for (int v = 0; v < panel_vectors; ++v) {
      const int shift = group % fields * Bits + 4 * Half;
      codes[v] = (shift == 0 ? load(line + v * width) : load(line + v * width) >> shift) & mask;
    }
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const Int four = in_all_lanes(inputs + row * record_bytes + 4 * group);
      ARMNN_UNROLL
      for (int v = 0; v < panel_vectors; ++v) {
        group == 0 ? void(sums[row][v] = CodeSums::of(codes[v], four)) : sums[row][v].add(codes[v], four);
      }
    }
  }
  ARMNN_UNROLL
  for (int i = 0; i < Rows * panel_vectors; ++i) {
    const Int own = sums[i / panel_vectors][i % panel_vectors].total();
    Int& total = totals[i / panel_vectors][i % panel_vectors];
    total = total + (Half == 0 ? own : own << 4);
  }
}

template <int Bits, int Run, bool IsOneRun, int Rows>
__attribute__((flatten, noinline)) void multiply_tile(const Gemm& gemm, const std::int8_t* records,
                                                      const NarrowMatrix& matrix, Size panel, Size row, Size column) {
  const Size size = IsOneRun ? Run : matrix.block_size, record_bytes = header_bytes + size, blocks = matrix.blocks;
  const std::int32_t* words = matrix.words + panel * (blocks * size * Bits / 32);
  records += row * blocks * record_bytes;
  Sums<Rows, panel_vectors> sums(gemm, column);
  for (Size block = 0; block < blocks; ++block, records += Rows * record_bytes) {
    Int totals[Rows][panel_vectors];
    ARMNN_UNROLL
    for (int i = 0; i < Rows * panel_vectors; ++i) totals[i / panel_vectors][i % panel_vectors] = 0;
    for (Size k = 0; k < size; k += Run, words += Run * Bits / 32 * panel_width) {
      add_run<Bits, Run, 0>(totals, words, records + header_bytes + k, record_bytes);
      if constexpr (Bits == 8) add_run<Bits, Run, 1>(totals, words, records + header_bytes + k, record_bytes);
    }

    Float scales[panel_vectors], zero_points[panel_vectors];
    load_block(matrix.scales, blocks, block, panel, scales);
    const auto add_block = [&](auto times_zero_point) {
      ARMNN_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const Float step = from_bits(in_all_lanes(records + r * record_bytes));
        const Int taken = in_all_lanes(records + r * record_bytes + 4);
        ARMNN_UNROLL
        for (int v = 0; v < panel_vectors; ++v) {
          sums.at[r][v] = fma(to_float(totals[r][v] + times_zero_point(taken, v)), step * scales[v], sums.at[r][v]);
        }
      }
    };
    if (matrix.zero_points.data) {
      load_block(matrix.zero_points, blocks, block, panel, zero_points);
      add_block([&](Int taken, int v) { return taken * (bits(zero_points[v] + rounder) & 0xFF); });
    } else {
      add_block([](Int taken, int) { return taken; });
    }
  }
  sums.finish(gemm, row, column);
}

template <int Bits, int Run, bool IsOneRun = false>
void multiply_panels(const Gemm& gemm, const std::int8_t* records, const NarrowMatrix& matrix, Size first_column) {
  for (Size column = 0; column < gemm.columns; column += panel_width) {
    for_each_tile(0, gemm.rows, [&]<int Rows>(Size row) {
      multiply_tile<Bits, Run, IsOneRun, Rows>(gemm, records, matrix, first_column + column, row, column);
    });
  }
}

template <int Run>
auto for_bits(int bits) {
  return bits == 2 ? multiply_panels<2, Run> : bits == 4 ? multiply_panels<4, Run> : multiply_panels<8, Run>;
}

#ifdef ARMNN_HAS_NIBBLE_TILES
template <bool IsUsual>
void multiply_nibble_panels(const Gemm& gemm, const std::int8_t* records, const NarrowMatrix& matrix,
                            Size first_column) {
  for (Size column = 0; column < gemm.columns; column += panel_width) {
    const Size panel = first_column + column, done = multiply_unpacked<IsUsual>(gemm, records, matrix, panel, column);
    for_each_tile(done, gemm.rows, [&]<int Rows>(Size row) {
      multiply_nibbles<IsUsual, Rows>(gemm, records, matrix, panel, row, column);
    });
  }
}

auto multiplier_of(const NarrowMatrix& matrix) {
#ifndef __ARM_FEATURE_MATMUL_INT8
  // A dot product needs no work at the end of a run, so longer ones would gain little.
  if (!BlockProductKernels::has_nibble_tiles(matrix.bits, matrix.block_size)) return for_bits<16>(matrix.bits);
#endif
  return matrix.block_size == 32 ? multiply_nibble_panels<true> : multiply_nibble_panels<false>;
}
#else
auto multiplier_of(const NarrowMatrix& matrix) {
  if (matrix.bits == 4 && matrix.block_size == 32) return multiply_panels<4, 32, true>;
  if (matrix.block_size % 32 != 0) return for_bits<16>(matrix.bits);
  // Plain NEON's code is large, so there only the usual codes have the longer runs.
  if constexpr (width == 4)
    return matrix.bits == 4 ? multiply_panels<4, 32> : for_bits<16>(matrix.bits);
  else
    return for_bits<32>(matrix.bits);
}
#endif

void multiply(const Gemm& gemm, const std::int8_t* records, const NarrowMatrix& matrix, Size column) {
  multiplier_of(matrix)(gemm, records, matrix, column);
  activate_output(gemm);
}

}  // namespace

template <>
const BlockProductKernels& byte_table<BlockProductKernels, byte_multiply>() {
  static constexpr BlockProductKernels kernels{quantize, multiply};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
