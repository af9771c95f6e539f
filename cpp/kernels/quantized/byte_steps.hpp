// Sums the steps of a ByteProduct for one tile, in each build's quickest way.
#pragma once

#include "kernels/quantized/product.hpp"
#include "simd/bytes.hpp"
#include "simd/registers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

template <bool Depthwise>
constexpr int group_of = !Depthwise && byte_multiply == ByteMultiply::matrix ? 8 : group;

#if defined(ARMNN_BYTES_ON_neon) && !defined(__ARM_FEATURE_DOTPROD)
#define ARMNN_STEPS_IN_PAIRS
constexpr bool steps_in_pairs = true;
#else
constexpr bool steps_in_pairs = false;
#endif

// Only paired_steps.hpp has something to prepare.
constexpr Size scratch_per_step = 0;
ARMNN_INLINE void begin_product(const ByteProduct&) {}

template <bool Depthwise, int Vectors, int Rows>
struct ByteSteps {
  // The rows that share a register, and the sums that they have.
  static constexpr int joined_rows = group_of<Depthwise> == 8 ? 2 : 1, start_size = joined_rows * Vectors * width;

  const std::byte* inputs[Rows];
  const std::int8_t* packed;
  const Size *step, *end;

  // Writes what the sums of joined rows start from, in the order that `sum` reads. start(row, v) gives that.
  template <class Start>
  static ARMNN_INLINE void write_starts(std::int32_t* to, Start start) {
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v, to += joined_rows * width) {
#ifdef __ARM_FEATURE_MATMUL_INT8
      if constexpr (joined_rows == 2) {
        store(to, halves(start(0, v), start(1, v), 0)), store(to + width, halves(start(0, v), start(1, v), 1));
        continue;
      }
#endif
      store(to, start(0, v));
    }
  }

  static ARMNN_INLINE void begin_strip(const ByteProduct&, const std::int8_t*) {}

  ARMNN_INLINE void sum(Int (&sums)[Vectors][Rows], const std::int32_t* starts, Size stride,
                        [[maybe_unused]] const ByteProduct& product, Size /*first_row*/) {
#ifdef __ARM_FEATURE_MATMUL_INT8
    if constexpr (joined_rows == 2) return sum_matrices(sums, starts, stride);
#endif
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row, starts = opaque(starts + stride)) {
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[v][row] = load(starts + v * width);
    }
#ifdef ARMNN_STEPS_IN_PAIRS
    for (const Size* const last = product.pairs_fit ? end - 1 : step; step < last; step += 2)
      add(sums, next_pair(), step);
    if (step == end) return;
#endif
    do add(sums, next_step(), step);
    while (++step != end);
  }

  // On NEON, neighbouring vectors are loaded in pairs if their address is one register.
  static ARMNN_INLINE const std::byte* near(const std::byte* input) {
    return Depthwise && width == 4 ? opaque(input) : input;
  }

  struct StepWeights {
    Groups at[Vectors];
  };
  ARMNN_INLINE StepWeights next_step() {
    StepWeights weights;
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v, packed += width * group) weights.at[v] = load_weights(packed);
    return weights;
  }

  ARMNN_INLINE void add(Int (&sums)[Vectors][Rows], const StepWeights& weights, const Size* offset) const {
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const Staged* input = (const Staged*)near(inputs[row] + *offset);
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        sums[v][row] = Depthwise ? dot(sums[v][row], load_inputs(input + v * width * group), weights.at[v])
                                 : dot(sums[v][row], broadcast_inputs(input), weights.at[v]);
      }
    }
  }

#ifdef ARMNN_STEPS_IN_PAIRS
  // The groups of two vectors share a register.
  static constexpr int registers = (Vectors + 1) / 2;
  static ARMNN_INLINE int8x16_t load_register(const void* from, int number) {
    const std::int8_t* const own = (const std::int8_t*)from + 16 * number;
    return 2 * number + 1 < Vectors ? vld1q_s8(own) : vcombine_s8(vld1_s8(own), vdup_n_s8(0));
  }

  // GCC would go through a general register.
  static ARMNN_INLINE int8x16_t in_all_groups(const std::byte* from) {
    int8x16_t groups;
    asm("ld1r {%0.8h}, %1" : "=w"(groups) : "Q"(*(const std::byte(*)[2])from));
    return groups;
  }

  struct PairWeights {
    int8x16_t at[2][registers];
  };
  ARMNN_INLINE PairWeights next_pair() {
    PairWeights weights;
    ARMNN_UNROLL
    for (int i = 0; i < 2; ++i, packed += Vectors * width * group) {
      ARMNN_UNROLL
      for (int r = 0; r < registers; ++r) weights.at[i][r] = load_register(packed, r);
    }
    return weights;
  }

  // The products of two steps are added in 16 bits, and so are widened half as often.
  ARMNN_INLINE void add(Int (&sums)[Vectors][Rows], const PairWeights& weights, const Size* offsets) const {
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const std::byte *const first = near(inputs[row] + offsets[0]), *const second = near(inputs[row] + offsets[1]);
      int8x16_t a, b;
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        if (Depthwise && v % 2 == 0) a = load_register(first, v / 2), b = load_register(second, v / 2);
        if (!Depthwise && v == 0) a = in_all_groups(first), b = in_all_groups(second);
        const int8x16_t x = weights.at[0][v / 2], y = weights.at[1][v / 2];
        // Given the intrinsics, GCC 12 copies each low half into a register of its own.
        int32x4_t sum = sums[v][row].raw, products;
        if (v % 2 == 0) {
          asm("smull %0.8h, %1.8b, %2.8b" : "=w"(products) : "w"(a), "w"(x));
          asm("smlal %0.8h, %1.8b, %2.8b" : "+w"(products) : "w"(b), "w"(y));
        } else {
          asm("smull2 %0.8h, %1.16b, %2.16b" : "=w"(products) : "w"(a), "w"(x));
          asm("smlal2 %0.8h, %1.16b, %2.16b" : "+w"(products) : "w"(b), "w"(y));
        }
        asm("sadalp %0.4s, %1.8h" : "+w"(sum) : "w"(products));
        sums[v][row] = sum;
      }
    }
  }
#endif

  // The weights of as many steps as are added at once.
  ARMNN_INLINE auto next_weights() {
#ifdef ARMNN_STEPS_IN_PAIRS
    return next_pair();
#else
    return next_step();
#endif
  }

#ifdef __ARM_FEATURE_MATMUL_INT8
  // The same half of both.
  static ARMNN_INLINE Int halves(Int a, Int b, int half) {
    return int32x4_t(half == 0 ? vzip1q_s64(int64x2_t(a.raw), int64x2_t(b.raw))
                               : vzip2q_s64(int64x2_t(a.raw), int64x2_t(b.raw)));
  }

  // A register has the sums of two rows and two columns.
  ARMNN_INLINE void sum_matrices(Int (&sums)[Vectors][Rows], const std::int32_t* starts, Size stride) {
    constexpr int pairs = (Rows + 1) / 2;
    int32x4_t squares[pairs][2 * Vectors];
    ARMNN_UNROLL
    for (int pair = 0; pair < pairs; ++pair, starts = opaque(starts + stride)) {
      ARMNN_UNROLL
      for (int column = 0; column < 2 * Vectors; ++column) squares[pair][column] = vld1q_s32(starts + column * width);
    }
    do {
      const auto input = [&](int row) { return vld1_s8((const std::int8_t*)inputs[smaller(row, Rows - 1)] + *step); };
      int8x16_t rows[pairs];
      ARMNN_UNROLL
      for (int pair = 0; pair < pairs; ++pair) rows[pair] = vcombine_s8(input(2 * pair), input(2 * pair + 1));
      ARMNN_UNROLL
      for (int column = 0; column < 2 * Vectors; ++column, packed += 16) {
        const int8x16_t weights = vld1q_s8(packed);
        ARMNN_UNROLL
        for (int pair = 0; pair < pairs; ++pair) {
          squares[pair][column] = vmmlaq_s32(squares[pair][column], rows[pair], weights);
        }
      }
    } while (++step != end);
    ARMNN_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i) {
      const int row = i / Vectors, v = i % Vectors;
      sums[v][row] = halves(squares[row / 2][2 * v], squares[row / 2][2 * v + 1], row % 2);
    }
  }
#endif
};

}  // namespace
}  // namespace armnn_py::ARMNN_ISA
