// The vector interface on AVX2 with FMA and F16C. scalar.hpp says what each function means.
#pragma once

#include <immintrin.h>

#include "simd/types.hpp"

namespace armnn_py::avx2 {

inline constexpr int width = 8;
inline constexpr int register_count = 16;

struct Float {
  __m256 raw;
  Float() = default;
  Float(__m256 value) : raw(value) {}
  Float(float value) : raw(_mm256_set1_ps(value)) {}
};

struct Int {
  __m256i raw;
  Int() = default;
  Int(__m256i value) : raw(value) {}
  Int(std::int32_t value) : raw(_mm256_set1_epi32(value)) {}
};

struct Mask {
  __m256 raw;
};

ARMNN_INLINE Float operator+(Float a, Float b) { return _mm256_add_ps(a.raw, b.raw); }
ARMNN_INLINE Float operator-(Float a, Float b) { return _mm256_sub_ps(a.raw, b.raw); }
ARMNN_INLINE Float operator*(Float a, Float b) { return _mm256_mul_ps(a.raw, b.raw); }
ARMNN_INLINE Float operator/(Float a, Float b) { return _mm256_div_ps(a.raw, b.raw); }
ARMNN_INLINE Float fma(Float a, Float b, Float c) { return _mm256_fmadd_ps(a.raw, b.raw, c.raw); }
ARMNN_INLINE Float sqrt(Float a) { return _mm256_sqrt_ps(a.raw); }
ARMNN_INLINE Float round(Float a) { return _mm256_round_ps(a.raw, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }
ARMNN_INLINE Float floor(Float a) { return _mm256_round_ps(a.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC); }
ARMNN_INLINE Float ceil(Float a) { return _mm256_round_ps(a.raw, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC); }
ARMNN_INLINE Float trunc(Float a) { return _mm256_round_ps(a.raw, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC); }

ARMNN_INLINE Mask operator<(Float a, Float b) { return {_mm256_cmp_ps(a.raw, b.raw, _CMP_LT_OQ)}; }
ARMNN_INLINE Mask operator<=(Float a, Float b) { return {_mm256_cmp_ps(a.raw, b.raw, _CMP_LE_OQ)}; }
ARMNN_INLINE Mask operator==(Float a, Float b) { return {_mm256_cmp_ps(a.raw, b.raw, _CMP_EQ_OQ)}; }
ARMNN_INLINE Mask is_nan(Float a) { return {_mm256_cmp_ps(a.raw, a.raw, _CMP_UNORD_Q)}; }
ARMNN_INLINE Float select(Mask mask, Float yes, Float no) { return _mm256_blendv_ps(no.raw, yes.raw, mask.raw); }
ARMNN_INLINE Mask operator&(Mask a, Mask b) { return {_mm256_and_ps(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator|(Mask a, Mask b) { return {_mm256_or_ps(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator^(Mask a, Mask b) { return {_mm256_xor_ps(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator~(Mask a) { return a ^ Mask{_mm256_castsi256_ps(_mm256_set1_epi32(-1))}; }
ARMNN_INLINE bool any(Mask a) { return _mm256_movemask_ps(a.raw) != 0; }

ARMNN_INLINE Int bits(Float a) { return _mm256_castps_si256(a.raw); }
ARMNN_INLINE Float from_bits(Int a) { return _mm256_castsi256_ps(a.raw); }
ARMNN_INLINE Int operator+(Int a, Int b) { return _mm256_add_epi32(a.raw, b.raw); }
ARMNN_INLINE Int operator-(Int a, Int b) { return _mm256_sub_epi32(a.raw, b.raw); }
ARMNN_INLINE Int operator&(Int a, Int b) { return _mm256_and_si256(a.raw, b.raw); }
ARMNN_INLINE Int operator|(Int a, Int b) { return _mm256_or_si256(a.raw, b.raw); }
ARMNN_INLINE Int operator^(Int a, Int b) { return _mm256_xor_si256(a.raw, b.raw); }
ARMNN_INLINE Int operator<<(Int a, int count) { return _mm256_slli_epi32(a.raw, count); }
ARMNN_INLINE Int operator>>(Int a, int count) { return _mm256_srai_epi32(a.raw, count); }
ARMNN_INLINE Int operator*(Int a, Int b) { return _mm256_mullo_epi32(a.raw, b.raw); }
ARMNN_INLINE Int min(Int a, Int b) { return _mm256_min_epi32(a.raw, b.raw); }
ARMNN_INLINE Int max(Int a, Int b) { return _mm256_max_epi32(a.raw, b.raw); }
ARMNN_INLINE Mask operator<(Int a, Int b) { return {_mm256_castsi256_ps(_mm256_cmpgt_epi32(b.raw, a.raw))}; }
ARMNN_INLINE Mask operator==(Int a, Int b) { return {_mm256_castsi256_ps(_mm256_cmpeq_epi32(a.raw, b.raw))}; }

ARMNN_INLINE Float to_float(Int a) { return _mm256_cvtepi32_ps(a.raw); }
// x86 converts NaN and all that is out of range to INT32_MIN.
ARMNN_INLINE Int mend_conversion(Float a, Int converted) {
  return bits(_mm256_andnot_ps(is_nan(a).raw, from_bits(converted ^ bits((0x1p31f <= a).raw)).raw));
}
ARMNN_INLINE Int truncate_to_int(Float a) { return mend_conversion(a, _mm256_cvttps_epi32(a.raw)); }
ARMNN_INLINE Int round_to_int(Float a) { return mend_conversion(a, _mm256_cvtps_epi32(a.raw)); }

// x86 returns the second operand for two zeros or any NaN, so both orders are combined.
ARMNN_INLINE Float min(Float a, Float b) {
  return _mm256_or_ps(_mm256_min_ps(a.raw, b.raw), _mm256_min_ps(b.raw, a.raw));
}
ARMNN_INLINE Float max(Float a, Float b) {
  const __m256 larger = _mm256_and_ps(_mm256_max_ps(a.raw, b.raw), _mm256_max_ps(b.raw, a.raw));
  return _mm256_or_ps(larger, _mm256_cmp_ps(a.raw, b.raw, _CMP_UNORD_Q));
}
ARMNN_INLINE Float at_most(Float a, Float bound) { return _mm256_min_ps(bound.raw, a.raw); }
ARMNN_INLINE Float at_least(Float a, Float bound) { return _mm256_max_ps(bound.raw, a.raw); }

ARMNN_INLINE float sum_lanes(Float a) {
  const __m128 four = _mm_add_ps(_mm256_castps256_ps128(a.raw), _mm256_extractf128_ps(a.raw, 1));
  const __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

template <class Combine>
ARMNN_INLINE Float fold_lanes(Float a, Combine combine) {
  a = combine(a, _mm256_permute2f128_ps(a.raw, a.raw, 1));
  a = combine(a, _mm256_permute_ps(a.raw, 0x4E));
  return combine(a, _mm256_permute_ps(a.raw, 0xB1));
}

ARMNN_INLINE void transpose(Float (&rows)[width]) {
  __m256 quads[width];
  ARMNN_UNROLL
  for (int i = 0; i < width; i += 4) {
    const __m256 low01 = _mm256_unpacklo_ps(rows[i].raw, rows[i + 1].raw);
    const __m256 high01 = _mm256_unpackhi_ps(rows[i].raw, rows[i + 1].raw);
    const __m256 low23 = _mm256_unpacklo_ps(rows[i + 2].raw, rows[i + 3].raw);
    const __m256 high23 = _mm256_unpackhi_ps(rows[i + 2].raw, rows[i + 3].raw);
    quads[i] = _mm256_shuffle_ps(low01, low23, 0x44);
    quads[i + 1] = _mm256_shuffle_ps(low01, low23, 0xEE);
    quads[i + 2] = _mm256_shuffle_ps(high01, high23, 0x44);
    quads[i + 3] = _mm256_shuffle_ps(high01, high23, 0xEE);
  }
  ARMNN_UNROLL
  for (int i = 0; i < 4; ++i) {
    rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
    rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
  }
}

ARMNN_INLINE Float permute(Float a, Int lanes) { return _mm256_permutevar8x32_ps(a.raw, lanes.raw); }
ARMNN_INLINE Float permute(Float a, Float b, Int lanes) {
  return _mm256_blendv_ps(permute(a, lanes).raw, permute(b, lanes).raw, from_bits(lanes << 28).raw);
}
ARMNN_INLINE Float gather(const float* base, Int indices) { return _mm256_i32gather_ps(base, indices.raw, 4); }

ARMNN_INLINE Int load_groups(const std::int8_t* from) { return _mm256_loadu_si256((const __m256i*)from); }
// VPMADDUBSW would saturate, so the even and the odd bytes are widened first.
ARMNN_INLINE Int add_byte_products(Int a, Int b, Int sums) {
  const Int even = _mm256_madd_epi16((a & 0x00FF00FF).raw, _mm256_srai_epi16(_mm256_slli_epi16(b.raw, 8), 8));
  const Int odd = _mm256_madd_epi16(_mm256_srli_epi16(a.raw, 8), _mm256_srai_epi16(b.raw, 8));
  return sums + (even + odd);
}

ARMNN_INLINE Float load(const float* from) { return _mm256_loadu_ps(from); }
ARMNN_INLINE void store(float* to, Float a) { _mm256_storeu_ps(to, a.raw); }
ARMNN_INLINE void stream(float* to, Float a) { _mm256_stream_ps(to, a.raw); }
ARMNN_INLINE void end_streaming() { _mm_sfence(); }
ARMNN_INLINE Int load(const std::int32_t* from) { return _mm256_loadu_si256((const __m256i*)from); }
ARMNN_INLINE void store(std::int32_t* to, Int a) { _mm256_storeu_si256((__m256i*)to, a.raw); }
ARMNN_INLINE Int load(const std::uint16_t* from) {
  return _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i*)from));
}
ARMNN_INLINE void store(std::uint16_t* to, Int a) {
  const __m256i low = (a & 0xFFFF).raw;
  _mm_storeu_si128((__m128i*)to, _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
}
ARMNN_INLINE Int load(const std::int16_t* from) { return _mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i*)from)); }
ARMNN_INLINE Int load(const std::uint8_t* from) { return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i*)from)); }
ARMNN_INLINE Int load(const std::int8_t* from) { return _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i*)from)); }
ARMNN_INLINE void store(std::uint8_t* to, Int a) {
  const __m256i low = _mm256_shuffle_epi8(a.raw, _mm256_set1_epi32(0x0C080400));
  _mm_storel_epi64((__m128i*)to, _mm_unpacklo_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
}
ARMNN_INLINE Float load(const Half* from) { return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i*)from)); }
ARMNN_INLINE void store(Half* to, Float a) {
  _mm_storeu_si128((__m128i*)to, _mm256_cvtps_ph(a.raw, _MM_FROUND_TO_NEAREST_INT));
}

ARMNN_INLINE __m256i first_lanes(int count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
ARMNN_INLINE Float load(const float* from, int lanes) { return _mm256_maskload_ps(from, first_lanes(lanes)); }
ARMNN_INLINE void store(float* to, Float a, int lanes) { _mm256_maskstore_ps(to, first_lanes(lanes), a.raw); }

}  // namespace armnn_py::avx2
