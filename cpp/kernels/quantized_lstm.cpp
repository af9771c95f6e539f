// All is exact integer arithmetic, much of it in 64 bits, so these loops are left to the compiler to vectorise.
#include "kernels/quantized_lstm.hpp"

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

using Wide = std::int64_t;

ARMNN_INLINE Wide clamp(Wide x, Wide low, Wide high) { return x < low ? low : x > high ? high : x; }
ARMNN_INLINE Wide to_int32(Wide x) { return clamp(x, INT32_MIN, INT32_MAX); }
ARMNN_INLINE std::int16_t to_int16(Wide x) { return std::int16_t(clamp(x, INT16_MIN, INT16_MAX)); }
ARMNN_INLINE Wide wrapped(Wide x) { return std::int32_t(x); }

// a * b / 2^31, with ties rounded up.
ARMNN_INLINE Wide high_product(Wide a, Wide b) { return (a * b + (1 << 30)) >> 31; }
// x / 2^count, with ties rounded away from zero.
ARMNN_INLINE Wide shifted_right(Wide x, int count) {
  return (x + (Wide(1) << count >> 1) - ((x < 0) & (count > 0))) >> count;
}
ARMNN_INLINE Wide times(FixedFactor factor, Wide x) {
  const int left = factor.exponent > 0 ? factor.exponent : 0;
  return shifted_right(high_product(to_int32(x << left), factor.mantissa), left - factor.exponent);
}

ARMNN_INLINE Wide look_up(const std::int16_t* table, std::int16_t x) { return table[std::uint16_t(x)]; }
ARMNN_INLINE std::uint8_t to_byte(LstmBytes bytes, Wide x) {
  return std::uint8_t(clamp(times(bytes.factor, x) + bytes.offset, bytes.low, bytes.high) + 128);
}

// Five rounds of Newton's iteration with 28 bits of fraction, on x brought between 2^27 and 2^29.
FixedFactor inverse_root(Wide x) {
  if (x <= 1) return {INT32_MAX, 0};
  int shift = 11;
  for (; x >= 1 << 29; x /= 4) ++shift;
  for (; x < 1 << 27; x *= 4) --shift;
  Wide y = 1 << 28;
  for (int round = 0; round < 5; ++round) {
    const Wide cube = to_int32(high_product(high_product(y, y), y) << 6);
    y = to_int32((high_product(3 << 27, y) - high_product(shifted_right(x >> 1, 1), cube)) << 3);
  }
  constexpr Wide root_of_half = 1518500250;
  y = high_product(y, root_of_half);
  return shift < 0 ? FixedFactor{std::int32_t(y << -shift), 0} : FixedFactor{std::int32_t(y), -shift};
}

void add_sums(const std::int32_t* sums, const std::int32_t* offsets, FixedFactor factor, std::int16_t* gate,
              Size count) {
  for (Size i = 0; i < count; ++i) gate[i] = to_int16(gate[i] + times(factor, wrapped(Wide(sums[i]) + offsets[i])));
}

void add_peephole(const std::int16_t* weights, const std::int16_t* cell, FixedFactor factor, std::int16_t* gate,
                  Size count) {
  // TFLite rounds ties up in whole blocks of 16 units, and away from zero in the rest.
  const Size in_blocks = count - count % 16;
  const int right = factor.exponent < 0 ? -factor.exponent : 0;
  const FixedFactor unshifted{factor.mantissa, factor.exponent + right};
  for (Size i = 0; i < in_blocks; ++i) {
    gate[i] = to_int16(gate[i] + ((times(unshifted, weights[i] * cell[i]) + (Wide(1) << right >> 1)) >> right));
  }
  for (Size i = in_blocks; i < count; ++i) gate[i] = to_int16(gate[i] + times(factor, weights[i] * cell[i]));
}

void normalize(const std::int16_t* weights, const std::int32_t* bias, FixedFactor factor, int flat_variance,
               std::int16_t* gate, Size count) {
  Wide sum = 0, squares = 0;
  for (Size i = 0; i < count; ++i) sum += gate[i], squares += gate[i] * gate[i];
  // The mean has 10 bits of fraction.
  const Wide mean = sum * 1024 / count, variance = (squares * ((1 << 20) / count) - mean * mean) / (1 << 20);
  const FixedFactor to_unit = inverse_root(variance < 1 ? flat_variance : variance);
  for (Size i = 0; i < count; ++i) {
    const Wide scaled = times(to_unit, gate[i] * 1024 - mean) * weights[i] + bias[i];
    gate[i] = to_int16(times(factor, wrapped(shifted_right(scaled, 10))));
  }
}

void update_cell(const LstmTables& tables, const std::int16_t* input, const std::int16_t* forget,
                 const std::int16_t* candidate, int fraction_bits, int low, int high, std::int16_t* cell, Size count) {
  for (Size i = 0; i < count; ++i) {
    const Wide keep = look_up(tables.sigmoid, forget[i]);
    const Wide admit = input ? look_up(tables.sigmoid, input[i]) : INT16_MAX - keep;
    const Wide added = shifted_right(admit * look_up(tables.tanh, candidate[i]), 30 - fraction_bits);
    cell[i] = std::int16_t(clamp(shifted_right(keep * cell[i], 15) + added, low, high));
  }
}

void emit(const LstmTables& tables, const std::int16_t* gate, const std::int16_t* cell, LstmBytes bytes,
          std::uint8_t* __restrict output, Size count) {
  for (Size i = 0; i < count; ++i) {
    output[i] = to_byte(bytes, look_up(tables.sigmoid, gate[i]) * look_up(tables.tanh_of_cell, cell[i]));
  }
}

void project(const std::int32_t* sums, const std::int32_t* offsets, LstmBytes bytes, std::uint8_t* __restrict output,
             Size count) {
  for (Size i = 0; i < count; ++i) output[i] = to_byte(bytes, wrapped(Wide(sums[i]) + offsets[i]));
}

}  // namespace

template <>
const QuantizedLstmKernels& table() {
  static constexpr QuantizedLstmKernels kernels{add_sums, add_peephole, normalize, update_cell, emit, project};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
