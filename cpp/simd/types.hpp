// The types that kernels and operators share. No functions: this header is compiled for every instruction set.
#pragma once

#include <cstdint>

namespace armnn_py {

// Sizes, strides and offsets. They count elements unless their name says bytes.
using Size = std::int64_t;

struct Half {
  std::uint16_t bits;
};

struct BFloat16 {
  std::uint16_t bits;
};

// How floats are stored. Arithmetic is always float32.
enum class FloatType { float32, float16, bfloat16 };

// Sums along memory keep this many partial sums, whatever the width of a register.
inline constexpr int logical_lanes = 32;

}  // namespace armnn_py

#define ARMNN_INLINE inline __attribute__((always_inline))
#define ARMNN_UNROLL _Pragma("GCC unroll 32")
