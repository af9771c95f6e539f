// The tiles of the product with 4-bit codes, for NEON with the dot product or with i8mm.
#pragma once

#include "kernels/narrow_math.hpp"
#include "kernels/quantized/block_product.hpp"
#include "simd/codes.hpp"
#include "simd/registers.hpp"

namespace armnn_py::neon {
namespace {

// The codes of 16 values of k in a vector of columns, a byte each, in the order of a record's inputs.
struct Nibbles {
  int8x16_t parts[4];

  static ARMNN_INLINE Nibbles at(const std::int32_t* words) {
    const auto first = uint8x16_t(vld1q_s32(words)), second = uint8x16_t(vld1q_s32(words + panel_width));
    return {{int8x16_t(first & 15), int8x16_t(first >> 4), int8x16_t(second & 15), int8x16_t(second >> 4)}};
  }

  ARMNN_INLINE int32x4_t added_to(int32x4_t sums, int8x16_t inputs) const {
    sums = vdotq_laneq_s32(vdotq_laneq_s32(sums, parts[0], inputs, 0), parts[1], inputs, 1);
    return vdotq_laneq_s32(vdotq_laneq_s32(sums, parts[2], inputs, 2), parts[3], inputs, 3);
  }
};

// One block of a tile's rows.
struct Records {
  const std::int8_t* first;
  Size size;

  ARMNN_INLINE const std::int8_t* of(int row) const { return first + row * (BlockProductKernels::header_bytes + size); }
  ARMNN_INLINE int8x16_t inputs(int row, Size k) const {
    return vld1q_s8(of(row) + BlockProductKernels::header_bytes + k);
  }
  ARMNN_INLINE Float add_scaled(int row, int32x4_t total, Float scales, Float sum) const {
    float step;
    __builtin_memcpy(&step, of(row), 4);
    return fma(from_bits(total) - rounder, vmulq_n_f32(scales.raw, step), sum);
  }
};

ARMNN_INLINE Int whole(Float zero_points) { return bits(zero_points + rounder) & 0xFF; }

// Unpacks the codes as it goes. Four rows take half a panel at a time, so that all sums stay in registers.
template <bool IsUsual, int Rows>
__attribute__((flatten, noinline)) void multiply_nibbles(const Gemm& gemm, const std::int8_t* first_record,
                                                         const NarrowMatrix& matrix, Size panel, Size row,
                                                         Size column) {
  constexpr int vectors = Rows > 2 ? 2 : 4;
  const Size size = IsUsual ? 32 : matrix.block_size, blocks = matrix.blocks;
  for (int lane = 0; lane < panel_width; lane += vectors * width) {
    const std::int32_t* words = matrix.words + panel * (blocks * size / 8) + lane;
    Records records{first_record + row * blocks * (BlockProductKernels::header_bytes + size), size};
    Sums<Rows, vectors> sums(gemm, column + lane);
    for (Size block = 0; block < blocks; ++block, records.first = records.of(Rows)) {
      Float scales[vectors], zero_points[vectors] = {};
      int32x4_t totals[Rows][vectors];
      if (matrix.zero_points.data) load_block(matrix.zero_points, blocks, block, panel, zero_points, lane);
      ARMNN_UNROLL
      for (int i = 0; i < Rows * vectors; ++i) {
        const Int taken = in_all_lanes(records.of(i / vectors) + 4);
        const Int start = matrix.zero_points.data ? taken * whole(zero_points[i % vectors]) : taken;
        totals[i / vectors][i % vectors] = (start + bits(rounder)).raw;
      }
#pragma GCC unroll 2
      for (Size k = 0; k < size; k += 16, words += 2 * panel_width) {
        prefetch<Cache::first>(words, 32 * panel_width), prefetch<Cache::first>(words, 33 * panel_width);
        ARMNN_UNROLL
        for (int i = 0; i < Rows * vectors; ++i) {
          const int v = i / Rows, r = i % Rows;
          totals[r][v] = Nibbles::at(words + v * width).added_to(totals[r][v], records.inputs(r, k));
        }
      }
      load_block(matrix.scales, blocks, block, panel, scales, lane);
      ARMNN_UNROLL
      for (int i = 0; i < Rows * vectors; ++i) {
        const int r = i / vectors, v = i % vectors;
        sums.at[r][v] = records.add_scaled(r, totals[r][v], scales[v], sums.at[r][v]);
      }
    }
    sums.finish(gemm, row, column + lane);
  }
}

// Half a panel, unpacked once for many rows. Its weights are bytes, less their zero points.
class UnpackedNibbles {
 public:
  static constexpr int rows = 4, vectors = 2, columns = vectors * width;
  // It lies on the stack, and in the first-level cache.
  static constexpr Size most_depth = 3072;

  __attribute__((flatten, noinline)) UnpackedNibbles(const NarrowMatrix& matrix, Size panel, int lane)
      : blocks_(matrix.blocks), size_(matrix.block_size) {
    const std::int32_t* words = matrix.words + panel * (blocks_ * size_ / 8) + lane;
    Nibbles* next = weights_;
    for (Size block = 0; block < blocks_; ++block) {
      Float zero_points[vectors] = {8.0f, 8.0f};
      load_block(matrix.scales, blocks_, block, panel, scales_[block], lane);
      if (matrix.zero_points.data) load_block(matrix.zero_points, blocks_, block, panel, zero_points, lane);
      for (Size k = 0; k < size_; k += 16, words += 2 * panel_width) {
        prefetch<Cache::first>(words, 32 * panel_width), prefetch<Cache::first>(words, 33 * panel_width);
        ARMNN_UNROLL
        for (int v = 0; v < vectors; ++v) {
          *next++ = arranged(Nibbles::at(words + v * width), int8x16_t((whole(zero_points[v]) * 0x01010101).raw));
        }
      }
    }
  }

  template <bool IsUsual>
  __attribute__((flatten, noinline)) void multiply(const Gemm& gemm, const std::int8_t* first_record, Size row,
                                                   Size column) const {
    static constexpr float starts[width] = {rounder, rounder, rounder, rounder};
    const Size size = IsUsual ? 32 : size_;
    Records records{first_record + row * blocks_ * (BlockProductKernels::header_bytes + size), size};
    Sums<rows, vectors> sums(gemm, column);
    const Nibbles* weights = weights_;
    const float* start = starts;
    for (Size block = 0; block < blocks_; ++block, records.first = records.of(rows)) {
      int32x4_t totals[rows][vectors];
      ARMNN_UNROLL
      for (int i = 0; i < rows * vectors; ++i) totals[i / vectors][i % vectors] = bits(load(start = opaque(start))).raw;
#pragma GCC unroll 2
      for (Size k = 0; k < size; k += 16, weights += vectors) add(totals, weights, records, k);
      ARMNN_UNROLL
      for (int i = 0; i < rows * vectors; ++i) {
        const int r = i / vectors, v = i % vectors;
        sums.at[r][v] = records.add_scaled(r, total_of(totals, r, v), scales_[block][v], sums.at[r][v]);
      }
    }
    sums.finish(gemm, row, column);
  }

 private:
#ifdef __ARM_FEATURE_MATMUL_INT8
  // A register has two columns of weights, or two rows of inputs. Totals [2r][v] and [2r + 1][v] are then the squares
  // of those rows with the vector's first two columns and with its last two.
  static ARMNN_INLINE Nibbles arranged(const Nibbles& codes, int8x16_t zero_points) {
    const auto part = [&](int i) { return int32x4_t(vsubq_s8(codes.parts[i], zero_points)); };
    const int32x4x2_t first = vzipq_s32(part(0), part(1)), second = vzipq_s32(part(2), part(3));
    return {{int8x16_t(first.val[0]), int8x16_t(second.val[0]), int8x16_t(first.val[1]), int8x16_t(second.val[1])}};
  }
  static ARMNN_INLINE int32x4_t halves(int64x2_t a, int64x2_t b, int half) {
    return int32x4_t(half == 0 ? vzip1q_s64(a, b) : vzip2q_s64(a, b));
  }
  static ARMNN_INLINE void add(int32x4_t (&totals)[rows][vectors], const Nibbles* weights, Records records, Size k) {
    ARMNN_UNROLL
    for (int i = 0; i < 2 * rows * vectors; ++i) {
      const int half = i / (rows * vectors), r = i % rows, v = i / rows % vectors;
      const auto inputs = halves(int64x2_t(records.inputs(r & ~1, k)), int64x2_t(records.inputs(r | 1, k)), half);
      totals[r][v] = vmmlaq_s32(totals[r][v], int8x16_t(inputs), weights[v].parts[r % 2 * 2 + half]);
    }
  }
  static ARMNN_INLINE int32x4_t total_of(const int32x4_t (&totals)[rows][vectors], int r, int v) {
    return halves(int64x2_t(totals[r & ~1][v]), int64x2_t(totals[r | 1][v]), r % 2);
  }
#else
  static ARMNN_INLINE Nibbles arranged(Nibbles codes, int8x16_t zero_points) {
    ARMNN_UNROLL
    for (int8x16_t& part : codes.parts) part = vsubq_s8(part, zero_points);
    return codes;
  }
  static ARMNN_INLINE void add(int32x4_t (&totals)[rows][vectors], const Nibbles* weights, Records records, Size k) {
    ARMNN_UNROLL
    for (int i = 0; i < rows * vectors; ++i) {
      const int v = i / rows, r = i % rows;
      totals[r][v] = weights[v].added_to(totals[r][v], records.inputs(r, k));
    }
  }
  static ARMNN_INLINE int32x4_t total_of(const int32x4_t (&totals)[rows][vectors], int r, int v) {
    return totals[r][v];
  }
#endif

  Size blocks_, size_;
  Nibbles weights_[most_depth / 16 * vectors];
  Float scales_[most_depth / 16][vectors];
};

// Does the whole tiles of a panel if there are enough to earn back the unpacking, and returns their rows.
template <bool IsUsual>
Size multiply_unpacked(const Gemm& gemm, const std::int8_t* records, const NarrowMatrix& matrix, Size panel,
                       Size column) {
  constexpr Size rows = UnpackedNibbles::rows;
  static_assert(rows == CodeSums::tile_rows);
  if (gemm.rows < 2 * rows || matrix.blocks * matrix.block_size > UnpackedNibbles::most_depth) return 0;
  for (int lane = 0; lane < panel_width; lane += UnpackedNibbles::columns) {
    const UnpackedNibbles weights(matrix, panel, lane);
    for (Size row = 0; row + rows <= gemm.rows; row += rows)
      weights.multiply<IsUsual>(gemm, records, row, column + lane);
  }
  return gemm.rows / rows * rows;
}

}  // namespace
}  // namespace armnn_py::neon
