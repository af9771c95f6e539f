// Bytes with one lane. It defines what each function means: the other headers give the same results.
#pragma once

namespace armnn_py::scalar {

inline constexpr auto byte_multiply = ByteMultiply::widening;

// One lane of a product takes `group` inputs and weights at a time. The inputs are first staged as this type.
inline constexpr int group = 2;
using Staged = std::int8_t;

// Writes a vector's worth of staged inputs.
ARMNN_INLINE void stage(Staged* to, Bytes a) { store_bytes(to, a); }
// Writes a group for each byte, with one input from each row.
ARMNN_INLINE void stage_interleaved(Staged* to, const Bytes (&rows)[group]) {
  for (int i = 0; i < byte_lanes * group; ++i) to[i] = rows[i % group][i / group];
}

// A group in each lane.
struct Groups {
  std::int8_t first, second;
};
ARMNN_INLINE Groups load_weights(const std::int8_t* from) { return {from[0], from[1]}; }
ARMNN_INLINE Groups load_inputs(const Staged* from) { return load_weights(from); }
// The same group in every lane.
ARMNN_INLINE Groups broadcast_inputs(const Staged* from) { return load_weights(from); }
// Adds the products within each lane. Nothing saturates.
ARMNN_INLINE Int dot(Int sums, Groups inputs, Groups weights) {
  return sums + (inputs.first * weights.first + inputs.second * weights.second);
}

// Multiplies by mantissa / 2^31 with ties rounded up, then divides by 2^shift with ties rounded away from zero.
// The shift is 1 to 31. Without `ExactNegatives`, a negative input may give any result up to 0.
struct FixedPoint {
  std::int32_t mantissa, shift;

  FixedPoint() = default;
  ARMNN_INLINE FixedPoint(Int mantissas, Int shifts) : mantissa(mantissas.raw), shift(shifts.raw) {}

  template <bool ExactNegatives>
  ARMNN_INLINE Int times(Int x) const {
    const std::int64_t high = (std::int64_t(x.raw) * mantissa + (1 << 30)) >> 31;
    return std::int32_t((high + (std::int64_t(1) << (shift - 1)) - (high < 0)) >> shift);
  }
};

// The lanes of four vectors in order, plus an offset that a byte can hold, saturated.
ARMNN_INLINE Bytes narrow(Int a, Int b, Int c, Int d, int offset) {
  const auto one = [=](Int x) { return std::int8_t(larger(smaller(Size(x.raw) + offset, 127), -128)); };
  return Bytes{one(a), one(b), one(c), one(d)};
}

// Replaces each byte, read as unsigned, by its entry in a table of 256.
struct ByteTable {
  const std::int8_t* entries;

  ARMNN_INLINE explicit ByteTable(const std::int8_t* entries) : entries(entries) {}
  ARMNN_INLINE Bytes operator()(Bytes a) const {
    for (int i = 0; i < byte_lanes; ++i) a[i] = entries[std::uint8_t(a[i])];
    return a;
  }
};

}  // namespace armnn_py::scalar
