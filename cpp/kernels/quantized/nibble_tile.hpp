// A tile of the product with 4-bit codes, for NEON with the dot product or with i8mm.
#pragma once

#include "kernels/narrow_math.hpp"
#include "kernels/quantized/block_product.hpp"
#include "simd/codes.hpp"

namespace armnn_py::neon {
namespace {

// The sums of one block. With `IsShort` it has 32 codes, so that a sum fits in the low bits of `rounder`.
template <bool IsShort, int Rows, int Vectors>
struct NibbleBlock {
  const std::int32_t* words;
  const std::int8_t* records;
  Size size;

  ARMNN_INLINE const std::int8_t* record(int row) const {
    return records + row * (BlockProductKernels::header_bytes + size);
  }
  // Sixteen of them, in the order of the codes.
  ARMNN_INLINE int8x16_t inputs(int row, Size k) const {
    return vld1q_s8(record(row) + BlockProductKernels::header_bytes + k);
  }
  ARMNN_INLINE Int line(Size k, int v) const { return load(words + k / 8 * panel_width + v * width); }
  static ARMNN_INLINE int8x16_t low(Int codes) { return int8x16_t((codes & 0x0F0F0F0F).raw); }
  static ARMNN_INLINE int8x16_t high(Int codes) { return int8x16_t(vshrq_n_u8(uint8x16_t(codes.raw), 4)); }

  // start(row, v) is what each sum starts from.
  template <class Start>
  ARMNN_INLINE void sum(Float (&sums)[Rows][Vectors], Start start) const {
    Int totals[Rows][Vectors];
    const auto each = [&](auto body) __attribute__((always_inline)) {
      ARMNN_UNROLL
      for (int i = 0; i < Rows * Vectors; ++i) body(i / Vectors, i % Vectors);
    };
    each([&](int row, int v) { totals[row][v] = start(row, v) + (IsShort ? bits(rounder) : Int(0)); });
#ifdef __ARM_FEATURE_MATMUL_INT8
    Rows > 1 ? add_matrices(totals) : add_dots(totals);
#else
    add_dots(totals);
#endif
    each([&](int row, int v) {
      sums[row][v] = IsShort ? from_bits(totals[row][v]) - rounder : to_float(totals[row][v]);
    });
  }

  ARMNN_INLINE void add_dots(Int (&totals)[Rows][Vectors]) const {
#pragma GCC unroll 2
    for (Size k = 0; k < size; k += 16) {
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Int first = line(k, v), second = line(k + 8, v);
        ARMNN_UNROLL
        for (int row = 0; row < Rows; ++row) {
          const int8x16_t x = inputs(row, k);
          const int32x4_t half =
              vdotq_laneq_s32(vdotq_laneq_s32(totals[row][v].raw, low(first), x, 0), high(first), x, 1);
          totals[row][v] = vdotq_laneq_s32(vdotq_laneq_s32(half, low(second), x, 2), high(second), x, 3);
        }
      }
    }
  }

#ifdef __ARM_FEATURE_MATMUL_INT8
  // A square has the sums of two rows and two columns.
  ARMNN_INLINE void add_matrices(Int (&totals)[Rows][Vectors]) const {
    constexpr int pairs = (Rows + 1) / 2;
    int32x4_t squares[pairs][2 * Vectors];
    ARMNN_UNROLL
    for (int i = 0; i < pairs * 2 * Vectors; ++i) squares[i % pairs][i / pairs] = vdupq_n_s32(0);
#pragma GCC unroll 2
    for (Size k = 0; k < size; k += 16) {
      ARMNN_UNROLL
      for (int column = 0; column < 2 * Vectors; ++column) {
        const Int codes = vzipq_s32(line(k, column / 2).raw, line(k + 8, column / 2).raw).val[column % 2];
        ARMNN_UNROLL
        for (int pair = 0; pair < pairs; ++pair) {
          const int32x4x2_t x = vuzpq_s32(int32x4_t(inputs(2 * pair, k)), int32x4_t(inputs(2 * pair + 1, k)));
          const int32x4_t half = vmmlaq_s32(squares[pair][column], int8x16_t(x.val[0]), low(codes));
          squares[pair][column] = vmmlaq_s32(half, int8x16_t(x.val[1]), high(codes));
        }
      }
    }
    ARMNN_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i) {
      const int row = i / Vectors, v = i % Vectors;
      const auto left = int64x2_t(squares[row / 2][2 * v]), right = int64x2_t(squares[row / 2][2 * v + 1]);
      totals[row][v] = totals[row][v] + int32x4_t(row % 2 == 0 ? vzip1q_s64(left, right) : vzip2q_s64(left, right));
    }
  }
#endif
};

// Four rows take half a panel at a time, so that both kinds of sums stay in registers.
template <bool IsShort, int Rows>
__attribute__((flatten, noinline)) void multiply_nibbles(const Gemm& gemm, const std::int8_t* records,
                                                         const NarrowMatrix& matrix, Size panel, Size row,
                                                         Size column) {
  constexpr int vectors = Rows > 2 ? 2 : 4;
  const Size size = IsShort ? 32 : matrix.block_size, blocks = matrix.blocks;
  const Size record_bytes = BlockProductKernels::header_bytes + size;
  for (int lane = 0; lane < panel_width; lane += vectors * width) {
    NibbleBlock<IsShort, Rows, vectors> codes{matrix.words + panel * (blocks * size / 8) + lane,
                                              records + row * blocks * record_bytes, size};
    Sums<Rows, vectors> sums(gemm, column + lane);
    for (Size block = 0; block < blocks; ++block) {
      prefetch<Cache::first>(codes.words, 32 * panel_width), prefetch<Cache::first>(codes.words, 34 * panel_width);
      Float totals[Rows][vectors], scales[vectors], zero_points[vectors];
      const auto taken = [&](int r, int) { return in_all_lanes(codes.record(r) + 4); };
      if (matrix.zero_points.data) {
        load_block(matrix.zero_points, blocks, block, panel, zero_points, lane);
        codes.sum(totals, [&](int r, int v) { return taken(r, v) * (bits(zero_points[v] + rounder) & 0xFF); });
      } else {
        codes.sum(totals, taken);
      }
      load_block(matrix.scales, blocks, block, panel, scales, lane);
      ARMNN_UNROLL
      for (int i = 0; i < Rows * vectors; ++i) {
        const int r = i / vectors, v = i % vectors;
        float step;
        __builtin_memcpy(&step, codes.record(r), 4);
        sums.at[r][v] = fma(totals[r][v], vmulq_n_f32(scales[v].raw, step), sums.at[r][v]);
      }
      codes.words += size / 8 * panel_width, codes.records += Rows * record_bytes;
    }
    sums.finish(gemm, row, column + lane);
  }
}

}  // namespace
}  // namespace armnn_py::neon
