// What a quantised kernel includes: vectors of bytes, and each instruction set's way to multiply them exactly.
// bytes/scalar.hpp says what the functions of the instruction sets' headers mean.
#pragma once

#include "simd/bytes/multiply.hpp"
#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {

// As many signed bytes as an Int has. The compiler's own vector type gives it the operators.
inline constexpr int byte_lanes = 4 * width;
using Bytes = std::int8_t __attribute__((vector_size(byte_lanes)));

ARMNN_INLINE Bytes repeated(int value) { return Bytes{} + std::int8_t(value); }
ARMNN_INLINE Bytes min(Bytes a, Bytes b) { return a < b ? a : b; }
ARMNN_INLINE Bytes max(Bytes a, Bytes b) { return a < b ? b : a; }

template <class T>
ARMNN_INLINE T load_as(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

// Stands for the count of a whole vector of bytes, as AllLanes does for an Int.
struct AllBytes {
  constexpr operator int() const { return byte_lanes; }
};
ARMNN_INLINE Bytes load_bytes(const void* from, AllBytes = {}) { return load_as<Bytes>(from); }
ARMNN_INLINE void store_bytes(void* to, Bytes a, AllBytes = {}) { __builtin_memcpy(to, &a, byte_lanes); }

#ifndef __AVX512BW__
ARMNN_INLINE Bytes load_bytes(const void* from, int count) {
  Bytes a{};
  __builtin_memcpy(&a, from, count);
  return a;
}
// Stores the first `count` bytes of one of the vector's equal parts.
template <int Parts>
ARMNN_INLINE void store_part(void* to, Bytes a, int part, int count) {
  constexpr int size = byte_lanes / Parts;
  if (count == size) {
    __builtin_memcpy(to, (const char*)&a + part * size, size);
  } else {
    const Bytes copy = a;
    __builtin_memcpy(to, (const char*)&copy + part * size, unsigned(count) % size);
  }
}
#endif

// Each quantised kernel file defines this for its table of functions.
template <class Table, ByteMultiply>
const Table& byte_table();

}  // namespace armnn_py::ARMNN_ISA

#include ARMNN_BYTES_HEADER

namespace armnn_py::ARMNN_ISA {

ARMNN_INLINE void store_bytes(void* to, Bytes a, int count) { store_part<1>(to, a, 0, count); }

// Calls body(index, count) for each vector of bytes.
template <class Body>
__attribute__((flatten)) ARMNN_INLINE void for_each_bytes(Size count, Body body) {
  Size index = 0;
  for (; index + byte_lanes <= count; index += byte_lanes) body(index, AllBytes{});
  if (index < count) body(index, int(count - index));
}

}  // namespace armnn_py::ARMNN_ISA
