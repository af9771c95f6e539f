// The vector interface on AArch64 NEON. scalar.hpp says what each function means.
#pragma once

#include <arm_neon.h>

#include "simd/types.hpp"

#define ARMNN_HAS_LANE_FMA

namespace armnn_py::neon {

inline constexpr int width = 4;
inline constexpr int register_count = 32;

struct Float {
  float32x4_t raw;
  Float() = default;
  Float(float32x4_t value) : raw(value) {}
  Float(float value) : raw(vdupq_n_f32(value)) {}
};

struct Int {
  int32x4_t raw;
  Int() = default;
  Int(int32x4_t value) : raw(value) {}
  Int(uint32x4_t value) : raw(vreinterpretq_s32_u32(value)) {}
  Int(std::int32_t value) : raw(vdupq_n_s32(value)) {}
  uint32x4_t as_unsigned() const { return vreinterpretq_u32_s32(raw); }
};

struct Mask {
  uint32x4_t raw;
};

ARMNN_INLINE Float operator+(Float a, Float b) { return vaddq_f32(a.raw, b.raw); }
ARMNN_INLINE Float operator-(Float a, Float b) { return vsubq_f32(a.raw, b.raw); }
ARMNN_INLINE Float operator*(Float a, Float b) { return vmulq_f32(a.raw, b.raw); }
ARMNN_INLINE Float operator/(Float a, Float b) { return vdivq_f32(a.raw, b.raw); }
ARMNN_INLINE Float fma(Float a, Float b, Float c) { return vfmaq_f32(c.raw, a.raw, b.raw); }
// a[Lane] * b + c: one load of `a` serves four steps of a product.
template <int Lane>
ARMNN_INLINE Float fma_lane(Float a, Float b, Float c) {
  return vfmaq_laneq_f32(c.raw, b.raw, a.raw, Lane);
}
ARMNN_INLINE Float sqrt(Float a) { return vsqrtq_f32(a.raw); }
ARMNN_INLINE Float round(Float a) { return vrndnq_f32(a.raw); }
ARMNN_INLINE Float floor(Float a) { return vrndmq_f32(a.raw); }
ARMNN_INLINE Float ceil(Float a) { return vrndpq_f32(a.raw); }
ARMNN_INLINE Float trunc(Float a) { return vrndq_f32(a.raw); }

ARMNN_INLINE Mask operator<(Float a, Float b) { return {vcltq_f32(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator<=(Float a, Float b) { return {vcleq_f32(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator==(Float a, Float b) { return {vceqq_f32(a.raw, b.raw)}; }
ARMNN_INLINE Mask is_nan(Float a) { return {vmvnq_u32(vceqq_f32(a.raw, a.raw))}; }
ARMNN_INLINE Float select(Mask mask, Float yes, Float no) { return vbslq_f32(mask.raw, yes.raw, no.raw); }
ARMNN_INLINE Mask operator&(Mask a, Mask b) { return {vandq_u32(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator|(Mask a, Mask b) { return {vorrq_u32(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator^(Mask a, Mask b) { return {veorq_u32(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator~(Mask a) { return {vmvnq_u32(a.raw)}; }
ARMNN_INLINE bool any(Mask a) { return vmaxvq_u32(a.raw) != 0; }

ARMNN_INLINE Int bits(Float a) { return vreinterpretq_s32_f32(a.raw); }
ARMNN_INLINE Float from_bits(Int a) { return vreinterpretq_f32_s32(a.raw); }
// Unsigned, because GCC treats an overflow of the signed intrinsics as undefined.
ARMNN_INLINE Int operator+(Int a, Int b) { return vaddq_u32(a.as_unsigned(), b.as_unsigned()); }
ARMNN_INLINE Int operator-(Int a, Int b) { return vsubq_u32(a.as_unsigned(), b.as_unsigned()); }
ARMNN_INLINE Int operator&(Int a, Int b) { return vandq_s32(a.raw, b.raw); }
ARMNN_INLINE Int operator|(Int a, Int b) { return vorrq_s32(a.raw, b.raw); }
ARMNN_INLINE Int operator^(Int a, Int b) { return veorq_s32(a.raw, b.raw); }
ARMNN_INLINE Int operator<<(Int a, int count) { return vshlq_s32(a.raw, vdupq_n_s32(count)); }
ARMNN_INLINE Int operator>>(Int a, int count) { return vshlq_s32(a.raw, vdupq_n_s32(-count)); }
ARMNN_INLINE Int operator*(Int a, Int b) { return vmulq_u32(a.as_unsigned(), b.as_unsigned()); }
ARMNN_INLINE Int min(Int a, Int b) { return vminq_s32(a.raw, b.raw); }
ARMNN_INLINE Int max(Int a, Int b) { return vmaxq_s32(a.raw, b.raw); }
ARMNN_INLINE Mask operator<(Int a, Int b) { return {vcltq_s32(a.raw, b.raw)}; }
ARMNN_INLINE Mask operator==(Int a, Int b) { return {vceqq_s32(a.raw, b.raw)}; }

ARMNN_INLINE Float to_float(Int a) { return vcvtq_f32_s32(a.raw); }
ARMNN_INLINE Int truncate_to_int(Float a) { return vcvtq_s32_f32(a.raw); }
ARMNN_INLINE Int round_to_int(Float a) { return vcvtnq_s32_f32(a.raw); }

ARMNN_INLINE Float min(Float a, Float b) { return vminq_f32(a.raw, b.raw); }
ARMNN_INLINE Float max(Float a, Float b) { return vmaxq_f32(a.raw, b.raw); }
ARMNN_INLINE Float at_most(Float a, Float bound) { return min(a, bound); }
ARMNN_INLINE Float at_least(Float a, Float bound) { return max(a, bound); }

ARMNN_INLINE float sum_lanes(Float a) { return vpadds_f32(vadd_f32(vget_low_f32(a.raw), vget_high_f32(a.raw))); }

template <class Combine>
ARMNN_INLINE Float fold_lanes(Float a, Combine combine) {
  a = combine(a, vextq_f32(a.raw, a.raw, 2));
  return combine(a, vrev64q_f32(a.raw));
}

ARMNN_INLINE void transpose(Float (&rows)[width]) {
  const float32x4x2_t even = vzipq_f32(rows[0].raw, rows[2].raw), odd = vzipq_f32(rows[1].raw, rows[3].raw);
  rows[0] = vzip1q_f32(even.val[0], odd.val[0]);
  rows[1] = vzip2q_f32(even.val[0], odd.val[0]);
  rows[2] = vzip1q_f32(even.val[1], odd.val[1]);
  rows[3] = vzip2q_f32(even.val[1], odd.val[1]);
}

ARMNN_INLINE uint8x16_t bytes_of_lanes(Int lanes) {
  return vreinterpretq_u8_u32(vmlaq_n_u32(vdupq_n_u32(0x03020100), lanes.as_unsigned(), 0x04040404));
}
ARMNN_INLINE Float permute(Float a, Int lanes) {
  return vreinterpretq_f32_u8(vqtbl1q_u8(vreinterpretq_u8_f32(a.raw), bytes_of_lanes(lanes)));
}
ARMNN_INLINE Float permute(Float a, Float b, Int lanes) {
  const uint8x16x2_t both{{vreinterpretq_u8_f32(a.raw), vreinterpretq_u8_f32(b.raw)}};
  return vreinterpretq_f32_u8(vqtbl2q_u8(both, bytes_of_lanes(lanes)));
}

ARMNN_INLINE Float gather(const float* base, Int indices) {
  float32x4_t lanes = vld1q_dup_f32(base + vgetq_lane_s32(indices.raw, 0));
  lanes = vld1q_lane_f32(base + vgetq_lane_s32(indices.raw, 1), lanes, 1);
  lanes = vld1q_lane_f32(base + vgetq_lane_s32(indices.raw, 2), lanes, 2);
  return vld1q_lane_f32(base + vgetq_lane_s32(indices.raw, 3), lanes, 3);
}

ARMNN_INLINE Int load_groups(const std::int8_t* from) { return vreinterpretq_s32_s8(vld1q_s8(from)); }
// One product fits 16 bits, and a pair of them is widened as it is added.
ARMNN_INLINE Int add_byte_products(Int a, Int b, Int sums) {
  const int16x8_t a_even = vreinterpretq_s16_s32((a & 0x00FF00FF).raw), b_pairs = vreinterpretq_s16_s32(b.raw);
  const int16x8_t a_odd = vreinterpretq_s16_u16(vshrq_n_u16(vreinterpretq_u16_s32(a.raw), 8));
  const int32x4_t even = vpadalq_s16(sums.raw, vmulq_s16(a_even, vshrq_n_s16(vshlq_n_s16(b_pairs, 8), 8)));
  return vpadalq_s16(even, vmulq_s16(a_odd, vshrq_n_s16(b_pairs, 8)));
}

ARMNN_INLINE Float load(const float* from) { return vld1q_f32(from); }
ARMNN_INLINE void store(float* to, Float a) { vst1q_f32(to, a.raw); }
// Arm cores detect a stream of whole-line stores by themselves.
ARMNN_INLINE void stream(float* to, Float a) { store(to, a); }
ARMNN_INLINE void end_streaming() {}
ARMNN_INLINE Int load(const std::int32_t* from) { return vld1q_s32(from); }
ARMNN_INLINE void store(std::int32_t* to, Int a) { vst1q_s32(to, a.raw); }
ARMNN_INLINE Int load(const std::uint16_t* from) { return vmovl_u16(vld1_u16(from)); }
ARMNN_INLINE void store(std::uint16_t* to, Int a) { vst1_u16(to, vmovn_u32(a.as_unsigned())); }
ARMNN_INLINE Int load(const std::int16_t* from) { return vmovl_s16(vld1_s16(from)); }
ARMNN_INLINE uint8x8_t load_four_bytes(const void* from) {
  std::uint32_t word;
  __builtin_memcpy(&word, from, 4);
  return vreinterpret_u8_u32(vdup_n_u32(word));
}
ARMNN_INLINE Int load(const std::uint8_t* from) { return vmovl_u16(vget_low_u16(vmovl_u8(load_four_bytes(from)))); }
ARMNN_INLINE Int load(const std::int8_t* from) {
  return vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_u8(load_four_bytes(from)))));
}
ARMNN_INLINE void store(std::uint8_t* to, Int a) {
  const uint16x4_t halves = vmovn_u32(a.as_unsigned());
  const std::uint32_t word = vget_lane_u32(vreinterpret_u32_u8(vmovn_u16(vcombine_u16(halves, halves))), 0);
  __builtin_memcpy(to, &word, 4);
}
ARMNN_INLINE Float load(const Half* from) { return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(&from->bits))); }
ARMNN_INLINE void store(Half* to, Float a) { vst1_u16(&to->bits, vreinterpret_u16_f16(vcvt_f16_f32(a.raw))); }

ARMNN_INLINE Float load(const float* from, int lanes) {
  if (lanes == width) return load(from);
  float32x4_t result = vdupq_n_f32(0);
  if (lanes > 0) result = vld1q_lane_f32(from, result, 0);
  if (lanes > 1) result = vld1q_lane_f32(from + 1, result, 1);
  if (lanes > 2) result = vld1q_lane_f32(from + 2, result, 2);
  return result;
}
ARMNN_INLINE void store(float* to, Float a, int lanes) {
  if (lanes == width) return store(to, a);
  if (lanes > 0) vst1q_lane_f32(to, a.raw, 0);
  if (lanes > 1) vst1q_lane_f32(to + 1, a.raw, 1);
  if (lanes > 2) vst1q_lane_f32(to + 2, a.raw, 2);
}

}  // namespace armnn_py::neon
