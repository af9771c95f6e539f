// Bytes on NEON, compiled for each ByteMultiply. scalar.hpp says what each function means.
#pragma once

namespace armnn_py::neon {

using Staged = std::int8_t;
ARMNN_INLINE void stage(Staged* to, Bytes a) { store_bytes(to, a); }

// The builds differ in these.
namespace {

#ifdef __ARM_FEATURE_DOTPROD

inline constexpr int group = 4;

#ifdef __ARM_FEATURE_MATMUL_INT8
inline constexpr auto byte_multiply = ByteMultiply::matrix;
// The cores that have i8mm permute sooner than they store interleaved.
ARMNN_INLINE void stage_interleaved(Staged* to, const Bytes (&rows)[group]) {
  const int8x16x2_t ab = vzipq_s8(int8x16_t(rows[0]), int8x16_t(rows[1]));
  const int8x16x2_t cd = vzipq_s8(int8x16_t(rows[2]), int8x16_t(rows[3]));
  ARMNN_UNROLL
  for (int half = 0; half < 2; ++half) {
    const int16x8x2_t all = vzipq_s16(int16x8_t(ab.val[half]), int16x8_t(cd.val[half]));
    store_bytes(to + 32 * half, Bytes(all.val[0])), store_bytes(to + 32 * half + 16, Bytes(all.val[1]));
  }
}
#else
inline constexpr auto byte_multiply = ByteMultiply::dot;
ARMNN_INLINE void stage_interleaved(Staged* to, const Bytes (&rows)[group]) {
  vst4q_s8(to, (int8x16x4_t{{int8x16_t(rows[0]), int8x16_t(rows[1]), int8x16_t(rows[2]), int8x16_t(rows[3])}}));
}
#endif

using Groups = int8x16_t;
ARMNN_INLINE Groups load_weights(const std::int8_t* from) { return vld1q_s8(from); }
ARMNN_INLINE Int dot(Int sums, Groups inputs, Groups weights) { return vdotq_s32(sums.raw, inputs, weights); }
// `sdot` can read a single lane, which a plain load fills. Its intrinsic would have the other lanes set as well.
ARMNN_INLINE float broadcast_inputs(const Staged* from) { return load_as<float>(from); }
ARMNN_INLINE Int dot(Int sums, float inputs, Groups weights) {
  int32x4_t result = sums.raw;
  asm("sdot %0.4s, %1.16b, %2.4b[0]" : "+w"(result) : "w"(weights), "w"(inputs));
  return result;
}

#else

inline constexpr auto byte_multiply = ByteMultiply::widening;
inline constexpr int group = 2;

ARMNN_INLINE void stage_interleaved(Staged* to, const Bytes (&rows)[group]) {
  vst2q_s8(to, (int8x16x2_t{{int8x16_t(rows[0]), int8x16_t(rows[1])}}));
}

using Groups = int8x8_t;
ARMNN_INLINE Groups load_weights(const std::int8_t* from) { return vld1_s8(from); }
ARMNN_INLINE Groups broadcast_inputs(const Staged* from) {
  return vreinterpret_s8_s16(vdup_n_s16(load_as<std::int16_t>(from)));
}
// One product fits 16 bits, and a pair of them is widened as it is added.
ARMNN_INLINE Int dot(Int sums, Groups inputs, Groups weights) {
  return vpadalq_s16(sums.raw, vmull_s8(inputs, weights));
}

#endif

ARMNN_INLINE auto load_inputs(const Staged* from) { return load_weights(from); }

}  // namespace

struct FixedPoint {
  int32x4_t mantissas, left_shifts;

  FixedPoint() = default;
  ARMNN_INLINE FixedPoint(Int mantissas, Int shifts) : mantissas(mantissas.raw), left_shifts(vnegq_s32(shifts.raw)) {}

  // The shift rounds ties up, so a negative value first loses 1.
  template <bool ExactNegatives>
  ARMNN_INLINE Int times(Int x) const {
    const int32x4_t high = vqrdmulhq_s32(x.raw, mantissas);
    return vrshlq_s32(ExactNegatives ? vsraq_n_s32(high, high, 31) : high, left_shifts);
  }
};

ARMNN_INLINE Bytes narrow(Int a, Int b, Int c, Int d, int offset) {
  const int16x8_t offsets = vdupq_n_s16(short(offset));
  const int16x8_t ab = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(a.raw), b.raw), offsets);
  const int16x8_t cd = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(c.raw), d.raw), offsets);
  return Bytes(vqmovn_high_s16(vqmovn_s16(ab), cd));
}

struct ByteTable {
  int8x16x4_t parts[4];

  ARMNN_INLINE explicit ByteTable(const std::int8_t* entries) { __builtin_memcpy(parts, entries, 256); }
  ARMNN_INLINE Bytes operator()(Bytes a) const {
    int8x16_t found = vqtbl4q_s8(parts[0], uint8x16_t(a));
    ARMNN_UNROLL
    for (int part = 1; part < 4; ++part) found = vqtbx4q_s8(found, parts[part], uint8x16_t(a ^ repeated(part * 64)));
    return Bytes(found);
  }
};

}  // namespace armnn_py::neon
