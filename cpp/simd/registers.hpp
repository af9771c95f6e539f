// Hints to the register allocator. They emit no instruction.
#pragma once

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {

// Keeps a loaded value that is used several times, where the compiler would rather load it again each time.
ARMNN_INLINE Float in_register(Float a) {
#if defined(__x86_64__)
  asm("" : "+v"(a.raw));
#endif
  return a;
}

// Hides where a pointer or an index comes from, so that the addresses after it are stepped through and not each kept on
// the stack.
template <class Position>
ARMNN_INLINE Position opaque(Position position) {
  asm("" : "+r"(position));
  return position;
}

// For sums that all start from the same values. On NEON a load leaves the vector pipes free, and a copy does not.
template <class T>
ARMNN_INLINE T* to_load_again(T* pointer) {
#if defined(__aarch64__)
  return opaque(pointer);
#else
  return pointer;
#endif
}

}  // namespace armnn_py::ARMNN_ISA
