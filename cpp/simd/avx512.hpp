// The vector interface on AVX-512 (F, BW, DQ and VL). scalar.hpp says what each function means.
#pragma once

// GCC 12 warns about the deliberately undefined vectors inside its own intrinsics.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include "simd/types.hpp"

namespace armnn_py::avx512 {

inline constexpr int width = 16;
inline constexpr int register_count = 32;

struct Float {
  __m512 raw;
  Float() = default;
  Float(__m512 value) : raw(value) {}
  Float(float value) : raw(_mm512_set1_ps(value)) {}
};

struct Int {
  __m512i raw;
  Int() = default;
  Int(__m512i value) : raw(value) {}
  Int(std::int32_t value) : raw(_mm512_set1_epi32(value)) {}
};

struct Mask {
  __mmask16 raw;
};

ARMNN_INLINE Float operator+(Float a, Float b) { return _mm512_add_ps(a.raw, b.raw); }
ARMNN_INLINE Float operator-(Float a, Float b) { return _mm512_sub_ps(a.raw, b.raw); }
ARMNN_INLINE Float operator*(Float a, Float b) { return _mm512_mul_ps(a.raw, b.raw); }
ARMNN_INLINE Float operator/(Float a, Float b) { return _mm512_div_ps(a.raw, b.raw); }
ARMNN_INLINE Float fma(Float a, Float b, Float c) { return _mm512_fmadd_ps(a.raw, b.raw, c.raw); }
ARMNN_INLINE Float sqrt(Float a) { return _mm512_sqrt_ps(a.raw); }
ARMNN_INLINE Float round(Float a) { return _mm512_roundscale_ps(a.raw, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }
ARMNN_INLINE Float floor(Float a) { return _mm512_roundscale_ps(a.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC); }
ARMNN_INLINE Float ceil(Float a) { return _mm512_roundscale_ps(a.raw, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC); }
ARMNN_INLINE Float trunc(Float a) { return _mm512_roundscale_ps(a.raw, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC); }

ARMNN_INLINE Mask operator<(Float a, Float b) { return {_mm512_cmp_ps_mask(a.raw, b.raw, _CMP_LT_OQ)}; }
ARMNN_INLINE Mask operator<=(Float a, Float b) { return {_mm512_cmp_ps_mask(a.raw, b.raw, _CMP_LE_OQ)}; }
ARMNN_INLINE Mask operator==(Float a, Float b) { return {_mm512_cmp_ps_mask(a.raw, b.raw, _CMP_EQ_OQ)}; }
ARMNN_INLINE Mask is_nan(Float a) { return {_mm512_cmp_ps_mask(a.raw, a.raw, _CMP_UNORD_Q)}; }
ARMNN_INLINE Float select(Mask mask, Float yes, Float no) { return _mm512_mask_blend_ps(mask.raw, no.raw, yes.raw); }
ARMNN_INLINE Mask operator&(Mask a, Mask b) { return {_kand_mask16(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator|(Mask a, Mask b) { return {_kor_mask16(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator^(Mask a, Mask b) { return {_kxor_mask16(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator~(Mask a) { return {_knot_mask16(a.raw)}; }
ARMNN_INLINE bool any(Mask a) { return a.raw != 0; }

ARMNN_INLINE Int bits(Float a) { return _mm512_castps_si512(a.raw); }
ARMNN_INLINE Float from_bits(Int a) { return _mm512_castsi512_ps(a.raw); }
ARMNN_INLINE Int operator+(Int a, Int b) { return _mm512_add_epi32(a.raw, b.raw); }
ARMNN_INLINE Int operator-(Int a, Int b) { return _mm512_sub_epi32(a.raw, b.raw); }
ARMNN_INLINE Int operator&(Int a, Int b) { return _mm512_and_si512(a.raw, b.raw); }
ARMNN_INLINE Int operator|(Int a, Int b) { return _mm512_or_si512(a.raw, b.raw); }
ARMNN_INLINE Int operator^(Int a, Int b) { return _mm512_xor_si512(a.raw, b.raw); }
ARMNN_INLINE Int operator<<(Int a, int count) { return _mm512_slli_epi32(a.raw, count); }
ARMNN_INLINE Int operator>>(Int a, int count) { return _mm512_srai_epi32(a.raw, count); }
ARMNN_INLINE Int operator*(Int a, Int b) { return _mm512_mullo_epi32(a.raw, b.raw); }
ARMNN_INLINE Int min(Int a, Int b) { return _mm512_min_epi32(a.raw, b.raw); }
ARMNN_INLINE Int max(Int a, Int b) { return _mm512_max_epi32(a.raw, b.raw); }
ARMNN_INLINE Mask operator<(Int a, Int b) { return {_mm512_cmplt_epi32_mask(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator==(Int a, Int b) { return {_mm512_cmpeq_epi32_mask(a.raw, b.raw)}; }

ARMNN_INLINE Float to_float(Int a) { return _mm512_cvtepi32_ps(a.raw); }
// x86 converts NaN and all that is out of range to INT32_MIN.
ARMNN_INLINE Int mend_conversion(Float a, Int converted) {
  const __m512i saturated = _mm512_mask_set1_epi32(converted.raw, (0x1p31f <= a).raw, INT32_MAX);
  return _mm512_maskz_mov_epi32((a == a).raw, saturated);
}
ARMNN_INLINE Int truncate_to_int(Float a) { return mend_conversion(a, _mm512_cvttps_epi32(a.raw)); }
ARMNN_INLINE Int round_to_int(Float a) { return mend_conversion(a, _mm512_cvtps_epi32(a.raw)); }

// VRANGEPS orders the zeros but drops a NaN, so unordered lanes keep all bits set, which is a NaN.
ARMNN_INLINE Float min(Float a, Float b) {
  return _mm512_mask_range_ps(from_bits(-1).raw, _mm512_cmp_ps_mask(a.raw, b.raw, _CMP_ORD_Q), a.raw, b.raw, 4);
}
ARMNN_INLINE Float max(Float a, Float b) {
  return _mm512_mask_range_ps(from_bits(-1).raw, _mm512_cmp_ps_mask(a.raw, b.raw, _CMP_ORD_Q), a.raw, b.raw, 5);
}
ARMNN_INLINE Float at_most(Float a, Float bound) { return _mm512_min_ps(bound.raw, a.raw); }
ARMNN_INLINE Float at_least(Float a, Float bound) { return _mm512_max_ps(bound.raw, a.raw); }

ARMNN_INLINE float sum_lanes(Float a) {
  const __m256 eight = _mm256_add_ps(_mm512_castps512_ps256(a.raw), _mm512_extractf32x8_ps(a.raw, 1));
  const __m128 four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
  const __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

template <class Combine>
ARMNN_INLINE Float fold_lanes(Float a, Combine combine) {
  a = combine(a, _mm512_shuffle_f32x4(a.raw, a.raw, 0x4E));
  a = combine(a, _mm512_shuffle_f32x4(a.raw, a.raw, 0xB1));
  a = combine(a, _mm512_permute_ps(a.raw, 0x4E));
  return combine(a, _mm512_permute_ps(a.raw, 0xB1));
}

ARMNN_INLINE void transpose(Float (&rows)[width]) {
  __m512 quads[width];
  ARMNN_UNROLL
  for (int i = 0; i < width; i += 4) {
    const __m512 low01 = _mm512_unpacklo_ps(rows[i].raw, rows[i + 1].raw);
    const __m512 high01 = _mm512_unpackhi_ps(rows[i].raw, rows[i + 1].raw);
    const __m512 low23 = _mm512_unpacklo_ps(rows[i + 2].raw, rows[i + 3].raw);
    const __m512 high23 = _mm512_unpackhi_ps(rows[i + 2].raw, rows[i + 3].raw);
    quads[i] = _mm512_shuffle_ps(low01, low23, 0x44);
    quads[i + 1] = _mm512_shuffle_ps(low01, low23, 0xEE);
    quads[i + 2] = _mm512_shuffle_ps(high01, high23, 0x44);
    quads[i + 3] = _mm512_shuffle_ps(high01, high23, 0xEE);
  }
  ARMNN_UNROLL
  for (int i = 0; i < 4; ++i) {
    const __m512 even01 = _mm512_shuffle_f32x4(quads[i], quads[i + 4], 0x88);
    const __m512 odd01 = _mm512_shuffle_f32x4(quads[i], quads[i + 4], 0xDD);
    const __m512 even23 = _mm512_shuffle_f32x4(quads[i + 8], quads[i + 12], 0x88);
    const __m512 odd23 = _mm512_shuffle_f32x4(quads[i + 8], quads[i + 12], 0xDD);
    rows[i] = _mm512_shuffle_f32x4(even01, even23, 0x88);
    rows[i + 4] = _mm512_shuffle_f32x4(odd01, odd23, 0x88);
    rows[i + 8] = _mm512_shuffle_f32x4(even01, even23, 0xDD);
    rows[i + 12] = _mm512_shuffle_f32x4(odd01, odd23, 0xDD);
  }
}

ARMNN_INLINE Float permute(Float a, Int lanes) { return _mm512_permutexvar_ps(lanes.raw, a.raw); }
ARMNN_INLINE Float permute(Float a, Float b, Int lanes) { return _mm512_permutex2var_ps(a.raw, lanes.raw, b.raw); }
ARMNN_INLINE Float gather(const float* base, Int indices) { return _mm512_i32gather_ps(indices.raw, base, 4); }

ARMNN_INLINE Int load_groups(const std::int8_t* from) { return _mm512_loadu_si512(from); }
// This needs VNNI, so only cpp/kernels/quantized may call it. With the intrinsic, GCC 12 copies each sum to and fro.
ARMNN_INLINE Int add_byte_products(Int a, Int b, Int sums) {
  __m512i result = sums.raw;
  asm("vpdpbusd %2, %1, %0" : "+v"(result) : "v"(a.raw), "v"(b.raw));
  return result;
}

ARMNN_INLINE Float load(const float* from) { return _mm512_loadu_ps(from); }
ARMNN_INLINE void store(float* to, Float a) { _mm512_storeu_ps(to, a.raw); }
ARMNN_INLINE void stream(float* to, Float a) { _mm512_stream_ps(to, a.raw); }
ARMNN_INLINE void end_streaming() { _mm_sfence(); }
ARMNN_INLINE Int load(const std::int32_t* from) { return _mm512_loadu_si512(from); }
ARMNN_INLINE void store(std::int32_t* to, Int a) { _mm512_storeu_si512(to, a.raw); }
ARMNN_INLINE Int load(const std::uint16_t* from) {
  return _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i*)from));
}
ARMNN_INLINE void store(std::uint16_t* to, Int a) { _mm256_storeu_si256((__m256i*)to, _mm512_cvtepi32_epi16(a.raw)); }
ARMNN_INLINE Int load(const std::int16_t* from) {
  return _mm512_cvtepi16_epi32(_mm256_loadu_si256((const __m256i*)from));
}
ARMNN_INLINE Int load(const std::uint8_t* from) { return _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i*)from)); }
ARMNN_INLINE Int load(const std::int8_t* from) { return _mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i*)from)); }
ARMNN_INLINE void store(std::uint8_t* to, Int a) { _mm_storeu_si128((__m128i*)to, _mm512_cvtepi32_epi8(a.raw)); }
ARMNN_INLINE Float load(const Half* from) { return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i*)from)); }
ARMNN_INLINE void store(Half* to, Float a) {
  _mm256_storeu_si256((__m256i*)to, _mm512_cvtps_ph(a.raw, _MM_FROUND_TO_NEAREST_INT));
}

ARMNN_INLINE __mmask16 first_lanes(int count) { return __mmask16((1u << count) - 1); }
ARMNN_INLINE Float load(const float* from, int lanes) { return _mm512_maskz_loadu_ps(first_lanes(lanes), from); }
ARMNN_INLINE void store(float* to, Float a, int lanes) { _mm512_mask_storeu_ps(to, first_lanes(lanes), a.raw); }

}  // namespace armnn_py::avx512
