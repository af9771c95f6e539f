// Exact products of 4-bit codes with signed bytes, in each instruction set's quickest way.
//
// CodeSums::of(codes, inputs) has, in each lane, the sum of its four codes times the four bytes at `inputs`. A code
// takes a byte and is below 16, and no input is -128. `add` adds such sums, up to 32 products in all: those fit 16
// bits.
#pragma once

#include "simd/bytes/multiply.hpp"
#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {

template <class Table, ByteMultiply>
const Table& byte_table();

// The builds of one instruction set differ in these.
namespace {

ARMNN_INLINE Int in_all_lanes(const std::int8_t* bytes) {
  std::int32_t group;
  __builtin_memcpy(&group, bytes, 4);
  return group;
}

#if (defined(ARMNN_BYTES_ON_avx512) && defined(__AVX512VNNI__)) || \
    (defined(ARMNN_BYTES_ON_neon) && defined(__ARM_FEATURE_DOTPROD))

#ifdef __ARM_FEATURE_MATMUL_INT8
constexpr auto byte_multiply = ByteMultiply::matrix;
#else
constexpr auto byte_multiply = ByteMultiply::dot;
#endif
struct CodeSums {
  static constexpr int tile_rows = width == 16 ? 8 : 4;
  Int sums;

  static ARMNN_INLINE CodeSums of(Int codes, Int inputs) {
    CodeSums result{0};
    result.add(codes, inputs);
    return result;
  }
  ARMNN_INLINE void add(Int codes, Int inputs) {
#ifdef __aarch64__
    sums = vdotq_s32(sums.raw, vreinterpretq_s8_s32(codes.raw), vreinterpretq_s8_s32(inputs.raw));
#else
    sums = add_byte_products(codes, inputs, sums);
#endif
  }
  ARMNN_INLINE Int total() const { return sums; }
};

#elif defined(ARMNN_BYTES_ON_avx2) || defined(ARMNN_BYTES_ON_avx512)

constexpr auto byte_multiply = ByteMultiply::widening;
struct CodeSums {
  static constexpr int tile_rows = register_count / 4;
  Int pairs;

  // Given the intrinsics, GCC 12 makes all of a tile's products before it adds any, and runs out of registers.
  static ARMNN_INLINE CodeSums of(Int codes, Int inputs) {
    CodeSums result;
    asm("vpmaddubsw %2, %1, %0" : "=v"(result.pairs.raw) : "v"(codes.raw), "v"(inputs.raw));
    return result;
  }
  ARMNN_INLINE void add(Int codes, Int inputs) {
    decltype(Int::raw) result = pairs.raw, products;
    asm("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0" : "+v"(result), "=&v"(products) : "v"(codes.raw), "v"(inputs.raw));
    pairs = result;
  }
  ARMNN_INLINE Int total() const {
#ifdef ARMNN_BYTES_ON_avx2
    return _mm256_madd_epi16(pairs.raw, _mm256_set1_epi16(1));
#else
    return _mm512_madd_epi16(pairs.raw, _mm512_set1_epi16(1));
#endif
  }
};

#elif defined(ARMNN_BYTES_ON_neon)

constexpr auto byte_multiply = ByteMultiply::widening;
struct CodeSums {
  static constexpr int tile_rows = 2;
  int16x8_t low, high;  // one for each byte of the lanes

  static ARMNN_INLINE CodeSums of(Int codes, Int inputs) {
    const int8x16_t a = vreinterpretq_s8_s32(codes.raw), b = vreinterpretq_s8_s32(inputs.raw);
    return {vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b)};
  }
  ARMNN_INLINE void add(Int codes, Int inputs) {
    const int8x16_t a = vreinterpretq_s8_s32(codes.raw), b = vreinterpretq_s8_s32(inputs.raw);
    low = vmlal_s8(low, vget_low_s8(a), vget_low_s8(b)), high = vmlal_high_s8(high, a, b);
  }
  ARMNN_INLINE Int total() const { return vpaddlq_s16(vpaddq_s16(low, high)); }
};

#else

constexpr auto byte_multiply = ByteMultiply::widening;
struct CodeSums {
  static constexpr int tile_rows = 1;
  Int sums;

  static ARMNN_INLINE CodeSums of(Int codes, Int inputs) { return {add_byte_products(codes, inputs, 0)}; }
  ARMNN_INLINE void add(Int codes, Int inputs) { sums = add_byte_products(codes, inputs, sums); }
  ARMNN_INLINE Int total() const { return sums; }
};

#endif

}  // namespace
}  // namespace armnn_py::ARMNN_ISA
