// Elementwise operations on runs of elements. The operator does the broadcasting.
#pragma once

#include "kernels/activation.hpp"
#include "kernels/coding.hpp"

namespace armnn_py {

ARMNN_ENUM(ElementOperation, add, sub, mul, div, minimum, maximum, squared_difference, power, remainder, modulo, prelu,
           bitwise_and, bitwise_or, bitwise_xor, shift_left, shift_right, equal, not_equal, less, less_equal, where,
           multiply_add, activate, cast, decode, encode);

// An operand that is one value along the whole run holds this many copies of it: at least a vector.
inline constexpr int repeated_elements = 16;

// What `activate`, `decode` and `encode` take besides their operand.
struct ElementOptions {
  Activation activation;
  double a, b;  // the activation's, with all their digits
  Coding coding;
};

// The output may be the very memory of an operand with elements of its size.
struct ElementRun {
  struct Operand {
    const void* data;
    Size step;  // 1, or 0 for one repeated value
  } operands[3];
  void* output;
  Size count;
  const ElementOptions* options;
};

using ElementKernel = void (*)(const ElementRun&);

// How far `repeat` may write past its last element.
inline constexpr Size repeat_overshoot_bytes = 64;

struct ElementwiseKernels {
  // Null if there is none. Arithmetic and comparisons take float32, float64, uint8, int32, int64 and uint64; logic and
  // comparisons take bool, whose every byte but 0 is true. A 16-bit float is cast only to and from float32, and float16
  // from float64 too. Codes are uint8, and decode to float32. They are encoded from float32 or float64, and those of
  // integers from uint8 too, which wraps around.
  ElementKernel (*find)(ElementOperation, ElementType operands, ElementType result);
  // Writes each of `count` elements of so many bytes `times` times in a row.
  void (*repeat)(const void* input, Size bytes, Size count, Size times, void* output);
};

}  // namespace armnn_py
