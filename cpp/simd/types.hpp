// The types that kernels and operators share. No functions: this header is compiled for every instruction set.
#pragma once

#include <cstdint>

#include "simd/fields.hpp"

namespace armnn_py {

// Sizes, strides and offsets. They count elements unless their name says bytes.
using Size = std::int64_t;

struct Half {
  std::uint16_t bits;
};

struct BFloat16 {
  std::uint16_t bits;
};

// A kernel family has a table by type, as far down this list as it goes. Floats are computed in float32.
ARMNN_ENUM(ElementType, float32, float16, bfloat16, int8, uint8, int16, uint16, int32, uint32, int64, uint64, float64,
           boolean);
inline constexpr Size type_bytes[] = {4, 2, 2, 1, 1, 2, 2, 4, 4, 8, 8, 8, 1};

// Sums along memory keep this many partial sums, whatever the width of a register.
inline constexpr int logical_lanes = 32;

}  // namespace armnn_py

#define ARMNN_INLINE inline __attribute__((always_inline))
#define ARMNN_UNROLL _Pragma("GCC unroll 32")
