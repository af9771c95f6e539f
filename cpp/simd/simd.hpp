// What a kernel includes: the vector interface of the instruction set being compiled, and what is built on it.
//
// Kernel units call no inline function from outside their namespace, not even std::min, since the linker may keep
// the AVX2 copy for every caller. They hold no static vectors either: those would be initialised at import.
#pragma once

#include ARMNN_ISA_HEADER

namespace armnn_py::ARMNN_ISA {

// Each kernel file defines this for its own table of functions; runtime/isa.hpp picks among the instruction sets.
template <class Table>
const Table& table();

ARMNN_INLINE constexpr Size smaller(Size a, Size b) { return a < b ? a : b; }
ARMNN_INLINE constexpr Size larger(Size a, Size b) { return a < b ? b : a; }

inline constexpr std::int32_t sign_bit = INT32_MIN;
ARMNN_INLINE Float operator-(Float a) { return from_bits(bits(a) ^ sign_bit); }
ARMNN_INLINE Float abs(Float a) { return from_bits(bits(a) & ~sign_bit); }
ARMNN_INLINE Float with_sign_of(Float sign, Float magnitude) {
  return from_bits(bits(magnitude) | (bits(sign) & sign_bit));
}

// A template, so that two plain numbers choose the Float version.
template <class = void>
ARMNN_INLINE Int select(Mask mask, Int yes, Int no) {
  return bits(select(mask, from_bits(yes), from_bits(no)));
}

ARMNN_INLINE void store(std::int16_t* to, Int a) { store((std::uint16_t*)to, a); }
ARMNN_INLINE void store(std::int8_t* to, Int a) { store((std::uint8_t*)to, a); }

ARMNN_INLINE Float load(const BFloat16* from) { return from_bits(load(&from->bits) << 16); }
// Rounds to nearest, ties to even.
ARMNN_INLINE void store(BFloat16* to, Float a) {
  const Int value = bits(select(is_nan(a), __builtin_nanf(""), a));
  store(&to->bits, (value + 0x7FFF + (value >> 16 & 1)) >> 16);
}

// Exact-length access to the first 0 to `width` lanes; a load sets the others to zero.
template <class T>
ARMNN_INLINE auto load(const T* from, int lanes) {
  T buffer[width] = {};
  for (int i = 0; i < lanes && i < width; ++i) buffer[i] = from[i];
  return load(buffer);
}
template <class T, class Vector>
ARMNN_INLINE void store(T* to, Vector a, int lanes) {
  T buffer[width];
  store(buffer, a);
  for (int i = 0; i < lanes && i < width; ++i) to[i] = buffer[i];
}

// One element as a float.
template <class T>
ARMNN_INLINE float load_one(const T* from) {
  float lanes[width];
  store(lanes, load(from, 1));
  return lanes[0];
}
ARMNN_INLINE float load_one(const float* from) { return *from; }

// Stands for the count of a whole vector, so that one generic lambda serves a loop's body and its tail.
struct AllLanes {
  constexpr operator int() const { return width; }
};
template <class T>
ARMNN_INLINE auto load(const T* from, AllLanes) {
  return load(from);
}
template <class T, class Vector>
ARMNN_INLINE void store(T* to, Vector a, AllLanes) {
  store(to, a);
}

// Calls body(index, lanes) for each vector of `count` elements.
template <class Body>
__attribute__((flatten)) ARMNN_INLINE void for_each_vector(Size count, Body body) {
  Size index = 0;
  for (; index + width <= count; index += width) body(index, AllLanes{});
  if (index < count) body(index, int(count - index));
}

// Stores value(index, lanes) for each vector of the output. `streams` sends floats past the caches, which spares
// reading each line before it is written; end_streaming() must then follow.
template <class T, class Value>
__attribute__((flatten)) ARMNN_INLINE void write_vectors(T* output, Size count, bool streams, Value value) {
  Size index = 0;
  if constexpr (sizeof(T) == sizeof(float)) {
    if (streams && count >= width) {
      index = Size(-std::uintptr_t(output) / sizeof(T) % width);
      if (index > 0) store(output, value(0, int(index)), int(index));
      for (; index + width <= count; index += width) stream(output + index, value(index, AllLanes{}));
    }
  }
  for_each_vector(count - index,
                  [&](Size i, auto lanes) { store(output + index + i, value(index + i, lanes), lanes); });
}

ARMNN_INLINE Float lane_numbers() {
  static constexpr float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(numbers);
}

// `fill` in all lanes but the first `lanes`.
ARMNN_INLINE Float keep_lanes(Float a, int lanes, float fill = 0) {
  return select(lane_numbers() < float(lanes), a, fill);
}
ARMNN_INLINE Float keep_lanes(Float a, AllLanes, float = 0) { return a; }

// A sum along memory, in `logical_lanes` partial sums that fold in one fixed tree.
struct LaneSum {
  static constexpr int vectors = logical_lanes / width;
  Float parts[vectors];

  ARMNN_INLINE LaneSum() {
    ARMNN_UNROLL
    for (Float& part : parts) part = 0.0f;
  }

  // Recursive, since with nested loops GCC keeps the parts in memory.
  template <int Half = vectors / 2>
  ARMNN_INLINE float fold() {
    if constexpr (Half == 0) {
      return sum_lanes(parts[0]);
    } else {
      ARMNN_UNROLL
      for (int i = 0; i < Half; ++i) parts[i] = parts[i] + parts[i + Half];
      return fold<Half / 2>();
    }
  }
};

// Calls body(part, index, lanes) for each vector of `count` elements, with the part of a LaneSum that it belongs to.
template <class Body>
__attribute__((flatten)) ARMNN_INLINE void for_each_part(Size count, Body body) {
  Size index = 0;
  for (; index + logical_lanes <= count; index += logical_lanes) {
    ARMNN_UNROLL
    for (int part = 0; part < LaneSum::vectors; ++part) body(part, index + part * width, AllLanes{});
  }
  ARMNN_UNROLL
  for (int part = 0; part < LaneSum::vectors; ++part, index += width) {
    if (index < count) body(part, index, int(smaller(count - index, width)));
  }
}

enum class Cache { first = 3, second = 2 };

// An address to prefetch from, which may lie outside the tensor.
template <class T>
ARMNN_INLINE const T* displaced(const T* from, Size elements) {
  return (const T*)(std::uintptr_t(from) + elements * sizeof(T));
}

// Starts to bring address[ahead] into that level of cache. It may lie outside the tensor: nothing is read.
template <Cache level = Cache::second, class T>
ARMNN_INLINE void prefetch(const T* address, Size ahead) {
  __builtin_prefetch(displaced(address, ahead), 0, int(level));
}

}  // namespace armnn_py::ARMNN_ISA
