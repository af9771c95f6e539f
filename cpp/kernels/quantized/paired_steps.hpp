// ByteSteps on AVX2's VPMADDUBSW, which adds two products of bytes in 16 bits and saturates. It is exact all the same.
//
// Only two weights of one sign can saturate, and they do so first with the largest inputs. So each step is tried once
// on its *peaks*, the largest inputs of all rows. The few steps that saturate there are done in two halves.
// A single row has nothing to share that trial with. Its inputs are split into nibbles, whose products are small.
#pragma once

#include "kernels/quantized/product.hpp"
#include "simd/bytes.hpp"
#include "simd/registers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

template <bool Depthwise>
constexpr int group_of = group;
constexpr bool steps_in_pairs = false;
constexpr Size scratch_per_step = 8;

// The product's scratch: the number of safe steps; the steps, of which those come first; and each step's peaks.
struct StepOrder {
  std::uint32_t &safe, *steps, *peaks;

  ARMNN_INLINE explicit StepOrder(const ByteProduct& product)
      : safe(*(std::uint32_t*)product.scratch), steps(&safe + 1), peaks(steps + product.steps) {}
};

// For a single row, the scratch has each step's low nibbles and its high ones instead.
void split_row(const ByteProduct& product) {
  auto* const nibbles = (std::uint32_t*)product.scratch;
  for (Size step = 0; step < product.steps; ++step) {
    const auto inputs = load_as<std::uint32_t>(product.staged + *product.row_bytes + product.step_bytes[step]);
    nibbles[2 * step] = inputs & 0x0F0F0F0F, nibbles[2 * step + 1] = inputs >> 4 & 0x0F0F0F0F;
  }
}

void begin_product(const ByteProduct& product) {
  if (product.rows == 1) return split_row(product);
  const StepOrder order(product);
  const auto find_peaks = [&]<class Piece>(Size step) {
    Piece peaks{};
    for (Size row = 0; row < product.rows; ++row) {
      const auto inputs = load_as<Piece>(product.staged + product.row_bytes[row] + product.step_bytes[step]);
      peaks = inputs > peaks ? inputs : peaks;
    }
    __builtin_memcpy(order.peaks + step, &peaks, sizeof peaks);
    return Size(sizeof peaks / group);
  };
  using Whole = std::uint8_t __attribute__((vector_size(byte_lanes)));
  using Single = std::uint8_t __attribute__((vector_size(group)));
  for (Size step = 0; step < product.steps;) {
    Size adjacent = 1;
    const Size *const from = product.step_bytes + step, most = smaller(width, product.steps - step);
    while (adjacent < most && from[adjacent] == *from + adjacent * group) ++adjacent;
    step += adjacent == width ? find_peaks.operator()<Whole>(step) : find_peaks.operator()<Single>(step);
  }
}

template <bool Depthwise, int Vectors, int Rows>
struct ByteSteps {
  static constexpr int joined_rows = 1, start_size = Vectors * width, step_size = start_size * group;

  const std::byte* inputs[Rows];
  const std::int8_t* packed;
  const Size *step, *end;

  template <class Start>
  static ARMNN_INLINE void write_starts(std::int32_t* to, Start start) {
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) store(to + v * width, start(0, v));
  }

  static ARMNN_INLINE void begin_strip(const ByteProduct& product, const std::int8_t* weights) {
    if (product.rows == 1) return;
    const StepOrder order(product);
    Size safe = 0, last = product.steps - 1;
    for (Size number = 0; number < product.steps; ++number, weights += step_size) {
      const __m256i peaks = _mm256_set1_epi32(int(order.peaks[number]));
      __m256i largest = _mm256_setzero_si256();
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const __m256i sums = _mm256_maddubs_epi16(peaks, load_groups(weights + v * byte_lanes).raw);
        largest = _mm256_max_epu16(largest, _mm256_abs_epi16(sums));
      }
      const bool is_safe = !(_mm256_movemask_epi8(_mm256_add_epi16(largest, _mm256_set1_epi16(1))) & 0xAAAAAAAA);
      order.steps[safe] = order.steps[last] = std::uint32_t(number);
      safe += is_safe, last -= !is_safe;
    }
    order.safe = std::uint32_t(safe);
  }

  ARMNN_INLINE void sum(Int (&sums)[Vectors][Rows], const std::int32_t* starts, Size stride, const ByteProduct& product,
                        Size first_row) {
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row, starts = opaque(starts + stride)) {
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[v][row] = load(starts + v * width);
    }
    if constexpr (Rows == 1) {
      if (product.rows == 1) return add_nibbles(sums, (const std::int32_t*)product.scratch, product.steps);
    }
    const StepOrder order(product);
    const std::uint32_t* number = order.steps;
    // Each of the first tiles fetches a quarter of the next strip.
    const std::int8_t* fetch = displaced(packed, product.steps * (step_size + first_row / Rows % 4 * step_size / 4));
    for (const std::uint32_t* const unsafe = number + order.safe; number != unsafe; ++number) {
      prefetch(fetch = displaced(fetch, step_size / 4), 0);
      add<-1>(sums, *number);
    }
    for (; number != order.peaks; ++number) add<0x00FF00FF, ~0x00FF00FF>(sums, *number);
  }

  ARMNN_INLINE void add_nibbles(Int (&sums)[Vectors][Rows], const std::int32_t* nibbles, Size steps) {
    constexpr Size fitting_steps = INT16_MAX / (2 * 15 * 128);
    for (; steps > 0; steps -= fitting_steps) {
      __m256i parts[Vectors][2] = {};
      for (Size left = smaller(steps, fitting_steps); left > 0; --left, nibbles += 2, packed += step_size) {
        ARMNN_UNROLL
        for (int i = 0; i < 2 * Vectors; ++i) {
          const __m256i weights = load_groups(packed + i / 2 * byte_lanes).raw;
          __m256i& part = parts[i / 2][i % 2];
          part = _mm256_add_epi16(part, _mm256_maddubs_epi16(_mm256_set1_epi32(nibbles[i % 2]), weights));
        }
      }
      ARMNN_UNROLL
      for (int i = 0; i < 2 * Vectors; ++i) {
        sums[i / 2][0] = sums[i / 2][0] + _mm256_madd_epi16(parts[i / 2][i % 2], _mm256_set1_epi16(i % 2 ? 16 : 1));
      }
    }
  }

  // Once for each mask, with those bytes of the inputs.
  template <int... Masks>
  ARMNN_INLINE void add(Int (&sums)[Vectors][Rows], Size number) const {
    Int weights[Vectors];
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) weights[v] = load_groups(packed + number * step_size + v * byte_lanes);
    const Size offset = step[number];
    (add_rows<Masks>(sums, weights, offset), ...);
  }

  template <int Mask>
  ARMNN_INLINE void add_rows(Int (&sums)[Vectors][Rows], const Int (&weights)[Vectors], Size offset) const {
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const Int input = Int(load_as<std::int32_t>(inputs[row] + offset)) & Mask;
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[v][row] = saturating_dot(sums[v][row], input, weights[v]);
    }
  }
};

}  // namespace
}  // namespace armnn_py::ARMNN_ISA
