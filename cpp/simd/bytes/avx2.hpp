// Bytes on AVX2, compiled for two ways to multiply. scalar.hpp says what it all means.
#pragma once

namespace armnn_py::avx2 {

// The builds differ in these.
namespace {

#ifdef ARMNN_BYTES_PAIRED

inline constexpr auto byte_multiply = ByteMultiply::paired;
inline constexpr int group = 4;
using Staged = std::uint8_t;

ARMNN_INLINE void stage(Staged* to, Bytes a) { store_bytes(to, a); }
// The two pairs of products in each lane saturate at 16 bits.
ARMNN_INLINE Int saturating_dot(Int sums, Int inputs, Int weights) {
  __m256i result = sums.raw, products;
  asm("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
      : "+x"(result), "=&x"(products)
      : "x"(inputs.raw), "x"(weights.raw), "x"(_mm256_set1_epi16(1)));
  return result;
}

#else

inline constexpr auto byte_multiply = ByteMultiply::widening;
inline constexpr int group = 2;
using Staged = std::int16_t;

ARMNN_INLINE void stage_half(Staged* to, __m128i a) { _mm256_storeu_si256((__m256i*)to, _mm256_cvtepi8_epi16(a)); }
ARMNN_INLINE void stage(Staged* to, Bytes a) {
  stage_half(to, _mm256_castsi256_si128(__m256i(a)));
  stage_half(to + 16, _mm256_extracti128_si256(__m256i(a), 1));
}
ARMNN_INLINE void stage_interleaved(Staged* to, const Bytes (&rows)[group]) {
  const __m256i low = _mm256_unpacklo_epi8(__m256i(rows[0]), __m256i(rows[1]));
  const __m256i high = _mm256_unpackhi_epi8(__m256i(rows[0]), __m256i(rows[1]));
  stage_half(to, _mm256_castsi256_si128(low));
  stage_half(to + 16, _mm256_castsi256_si128(high));
  stage_half(to + 32, _mm256_extracti128_si256(low, 1));
  stage_half(to + 48, _mm256_extracti128_si256(high, 1));
}

using Groups = Int;
ARMNN_INLINE Groups load_weights(const std::int8_t* from) { return _mm256_cvtepi8_epi16(load_as<__m128i>(from)); }
ARMNN_INLINE Groups load_inputs(const Staged* from) { return _mm256_loadu_si256((const __m256i*)from); }
ARMNN_INLINE Groups broadcast_inputs(const Staged* from) { return load_as<std::int32_t>(from); }
// Given the intrinsics, GCC 12 makes all of a tile's products before it adds any, and runs out of registers.
ARMNN_INLINE Int dot(Int sums, Groups inputs, Groups weights) {
  __m256i result = sums.raw, products;
  asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+x"(result), "=&x"(products) : "x"(inputs.raw), "x"(weights.raw));
  return result;
}

#endif

}  // namespace

// The two roundings are one addition to the 64-bit product, which is 2^31 less for a negative input.
struct FixedPoint {
  __m256i even_mantissas, odd_mantissas, even_halves, odd_halves, last_shifts;

  FixedPoint() = default;
  ARMNN_INLINE FixedPoint(Int mantissas, Int shifts)
      : even_mantissas(mantissas.raw),
        odd_mantissas(odd_lanes(mantissas.raw)),
        even_halves(halves(_mm256_blend_epi32(shifts.raw, _mm256_setzero_si256(), 0xAA))),
        odd_halves(halves(_mm256_srli_epi64(shifts.raw, 32))),
        last_shifts((shifts - 1).raw) {}

  template <bool ExactNegatives>
  ARMNN_INLINE Int times(Int x) const {
    const __m256i even = product<ExactNegatives>(x.raw, even_mantissas, even_halves);
    const __m256i odd = product<ExactNegatives>(odd_lanes(x.raw), odd_mantissas, odd_halves);
    return _mm256_srav_epi32(_mm256_blend_epi32(odd_lanes(even), odd, 0xAA), last_shifts);
  }

  static ARMNN_INLINE __m256i odd_lanes(__m256i a) { return _mm256_shuffle_epi32(a, 0xF5); }
  static ARMNN_INLINE __m256i halves(__m256i shifts) {
    const __m256i half = _mm256_set1_epi64x(1 << 30);
    return _mm256_add_epi64(half, _mm256_sllv_epi64(half, shifts));
  }
  template <bool ExactNegatives>
  static ARMNN_INLINE __m256i product(__m256i x, __m256i mantissas, __m256i halves) {
    if (ExactNegatives) halves = _mm256_sub_epi64(halves, _mm256_and_si256(x, _mm256_set1_epi64x(0x80000000)));
    return _mm256_add_epi64(_mm256_mul_epi32(x, mantissas), halves);
  }
};

ARMNN_INLINE Bytes narrow(Int a, Int b, Int c, Int d, int offset) {
  const __m256i offsets = _mm256_set1_epi16(short(offset));
  const __m256i ab = _mm256_adds_epi16(_mm256_packs_epi32(a.raw, b.raw), offsets);
  const __m256i cd = _mm256_adds_epi16(_mm256_packs_epi32(c.raw, d.raw), offsets);
  return Bytes(_mm256_permutevar8x32_epi32(_mm256_packs_epi16(ab, cd), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

struct ByteTable {
  const std::int8_t* entries;

  ARMNN_INLINE explicit ByteTable(const std::int8_t* entries) : entries(entries) {}
  ARMNN_INLINE Bytes operator()(Bytes a) const {
    Bytes found{};
    ARMNN_UNROLL
    for (int first = 0; first < 256; first += 16) {
      // A shuffle gives 0 where an index has its top bit, which the addition sets for all but 0 to 15.
      const __m256i indices = _mm256_adds_epu8(__m256i(a ^ repeated(first)), __m256i(repeated(0x70)));
      found |= Bytes(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_as<__m128i>(entries + first)), indices));
    }
    return found;
  }
};

}  // namespace armnn_py::avx2
