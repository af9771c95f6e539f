// Bytes on AVX-512 with VNNI, whose VPDPBUSD multiplies unsigned by signed bytes. scalar.hpp says what it all means.
#pragma once

namespace armnn_py::avx512 {

inline constexpr auto byte_multiply = ByteMultiply::dot;
inline constexpr int group = 4;
using Staged = std::uint8_t;

ARMNN_INLINE __mmask64 first_bytes(int count) { return ~std::uint64_t(0) >> (64 - count); }
ARMNN_INLINE Bytes load_bytes(const void* from, int count) {
  return Bytes(_mm512_maskz_loadu_epi8(first_bytes(count), from));
}
template <int Parts>
ARMNN_INLINE void store_part(void* to, Bytes bytes, int part, int count) {
  const __m512i a = __m512i(bytes);
  if constexpr (Parts == 1) {
    _mm512_mask_storeu_epi8(to, first_bytes(count), a);
  } else if constexpr (Parts == 2) {
    const __m256i half = part == 0 ? _mm512_castsi512_si256(a) : _mm512_extracti64x4_epi64(a, 1);
    _mm256_mask_storeu_epi8(to, __mmask32(first_bytes(count)), half);
  } else {
    const __m128i quarter = part == 0   ? _mm512_castsi512_si128(a)
                            : part == 1 ? _mm512_extracti32x4_epi32(a, 1)
                            : part == 2 ? _mm512_extracti32x4_epi32(a, 2)
                                        : _mm512_extracti32x4_epi32(a, 3);
    _mm_mask_storeu_epi8(to, __mmask16(first_bytes(count)), quarter);
  }
}

// Packing and unpacking stay within each 128 bits. This transpose of 4 × 4 lanes makes up for that.
ARMNN_INLINE __m512i across_quarters(__m512i a) {
  return _mm512_permutexvar_epi32(_mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), a);
}

ARMNN_INLINE void stage(Staged* to, Bytes a) { store_bytes(to, a); }
ARMNN_INLINE void stage_interleaved(Staged* to, const Bytes (&rows)[group]) {
  const __m512i a = across_quarters(__m512i(rows[0])), b = across_quarters(__m512i(rows[1]));
  const __m512i c = across_quarters(__m512i(rows[2])), d = across_quarters(__m512i(rows[3]));
  const __m512i low_ab = _mm512_unpacklo_epi8(a, b), high_ab = _mm512_unpackhi_epi8(a, b);
  const __m512i low_cd = _mm512_unpacklo_epi8(c, d), high_cd = _mm512_unpackhi_epi8(c, d);
  _mm512_storeu_si512(to, _mm512_unpacklo_epi16(low_ab, low_cd));
  _mm512_storeu_si512(to + 64, _mm512_unpackhi_epi16(low_ab, low_cd));
  _mm512_storeu_si512(to + 128, _mm512_unpacklo_epi16(high_ab, high_cd));
  _mm512_storeu_si512(to + 192, _mm512_unpackhi_epi16(high_ab, high_cd));
}

using Groups = Int;
ARMNN_INLINE Groups load_weights(const std::int8_t* from) { return _mm512_loadu_si512(from); }
ARMNN_INLINE Groups load_inputs(const Staged* from) { return _mm512_loadu_si512(from); }
ARMNN_INLINE Groups broadcast_inputs(const Staged* from) { return load_as<std::int32_t>(from); }
ARMNN_INLINE Int dot(Int sums, Groups inputs, Groups weights) { return add_byte_products(inputs, weights, sums); }

// The two roundings are one addition to the 64-bit product, which is 2^31 less for a negative input.
struct FixedPoint {
  __m512i even_mantissas, odd_mantissas, even_halves, odd_halves, last_shifts;

  FixedPoint() = default;
  ARMNN_INLINE FixedPoint(Int mantissas, Int shifts)
      : even_mantissas(mantissas.raw),
        odd_mantissas(odd_lanes(mantissas.raw)),
        even_halves(halves(_mm512_maskz_mov_epi32(0x5555, shifts.raw))),
        odd_halves(halves(_mm512_srli_epi64(shifts.raw, 32))),
        last_shifts((shifts - 1).raw) {}

  template <bool ExactNegatives>
  ARMNN_INLINE Int times(Int x) const {
    const __m512i even = product<ExactNegatives>(x.raw, even_mantissas, even_halves);
    const __m512i odd = product<ExactNegatives>(odd_lanes(x.raw), odd_mantissas, odd_halves);
    return _mm512_srav_epi32(_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB), last_shifts);
  }

  static ARMNN_INLINE __m512i odd_lanes(__m512i a) { return _mm512_shuffle_epi32(a, _MM_PERM_DDBB); }
  static ARMNN_INLINE __m512i halves(__m512i shifts) {
    const __m512i half = _mm512_set1_epi64(1 << 30);
    return _mm512_add_epi64(half, _mm512_sllv_epi64(half, shifts));
  }
  template <bool ExactNegatives>
  static ARMNN_INLINE __m512i product(__m512i x, __m512i mantissas, __m512i halves) {
    if (ExactNegatives) halves = _mm512_sub_epi64(halves, _mm512_and_si512(x, _mm512_set1_epi64(0x80000000)));
    return _mm512_add_epi64(_mm512_mul_epi32(x, mantissas), halves);
  }
};

ARMNN_INLINE Bytes narrow(Int a, Int b, Int c, Int d, int offset) {
  const __m512i offsets = _mm512_set1_epi16(short(offset));
  const __m512i ab = _mm512_adds_epi16(_mm512_packs_epi32(a.raw, b.raw), offsets);
  const __m512i cd = _mm512_adds_epi16(_mm512_packs_epi32(c.raw, d.raw), offsets);
  return Bytes(across_quarters(_mm512_packs_epi16(ab, cd)));
}

// Permutes of bytes came later than VNNI, so pairs of entries are looked up.
struct ByteTable {
  __m512i parts[4];

  ARMNN_INLINE explicit ByteTable(const std::int8_t* entries) { __builtin_memcpy(parts, entries, 256); }
  ARMNN_INLINE Bytes operator()(Bytes a) const {
    const __m512i even = entries_for(__m512i(a)), odd = entries_for(_mm512_srli_epi16(__m512i(a), 8));
    return Bytes(_mm512_mask_blend_epi8(0xAAAAAAAAAAAAAAAA, even, _mm512_slli_epi16(odd, 8)));
  }
  // Reads and gives the low byte of each 16 bits.
  ARMNN_INLINE __m512i entries_for(__m512i indices) const {
    const __m512i pair = _mm512_srli_epi16(indices, 1);
    const __m512i found = _mm512_mask_blend_epi16(_mm512_test_epi16_mask(indices, _mm512_set1_epi16(128)),
                                                  _mm512_permutex2var_epi16(parts[0], pair, parts[1]),
                                                  _mm512_permutex2var_epi16(parts[2], pair, parts[3]));
    return _mm512_mask_srli_epi16(found, _mm512_test_epi16_mask(indices, _mm512_set1_epi16(1)), found, 8);
  }
};

}  // namespace armnn_py::avx512
