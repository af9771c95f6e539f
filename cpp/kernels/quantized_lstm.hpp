// The parts of a step of TFLite's integer LSTM that follow its products. Gates and the cell state have 16 bits.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

// mantissa * 2^(exponent - 31), with the exponent from -31 to 31. A product with it is rounded twice.
struct FixedFactor {
  std::int32_t mantissa, exponent;
  ARMNN_FIELDS(FixedFactor, mantissa, exponent);
};

// A result is clamp(steps + offset, low, high). It is stored 128 higher, as the products take unsigned bytes.
struct LstmBytes {
  FixedFactor factor;
  int offset, low, high;
  ARMNN_FIELDS(LstmBytes, factor, offset, low, high);
};

// Each table has an entry for every int16, read as unsigned. Results have 15 bits of fraction.
struct LstmTables {
  const std::int16_t *sigmoid, *tanh, *tanh_of_cell;
};

struct QuantizedLstmKernels {
  // These two add to a gate, and saturate.
  void (*add_sums)(const std::int32_t* sums, const std::int32_t* offsets, FixedFactor, std::int16_t* gate, Size count);
  void (*add_peephole)(const std::int16_t* weights, const std::int16_t* cell, FixedFactor, std::int16_t* gate,
                       Size count);
  // `flat_variance` stands in for a variance below 1.
  void (*normalize)(const std::int16_t* weights, const std::int32_t* bias, FixedFactor, int flat_variance,
                    std::int16_t* gate, Size count);
  // With a null `input`, that gate is 1 minus the forget gate.
  void (*update_cell)(const LstmTables&, const std::int16_t* input, const std::int16_t* forget,
                      const std::int16_t* candidate, int fraction_bits, int low, int high, std::int16_t* cell,
                      Size count);
  void (*emit)(const LstmTables&, const std::int16_t* gate, const std::int16_t* cell, LstmBytes, std::uint8_t* output,
               Size count);
  void (*project)(const std::int32_t* sums, const std::int32_t* offsets, LstmBytes, std::uint8_t* output, Size count);
};

}  // namespace armnn_py
