// Quantised kernels that multiply by no weights: conversions, tables, products of pairs, pooling and rescaling.
#pragma once

#include "kernels/quantized/rescaling.hpp"

namespace armnn_py {

// With t = a * left + b * right + start, the result is t >> shift steps, unless t's bits below `shift` are less than
// `margin`. Then it is too near a tie to tell.
struct LinearGuess {
  bool inputs_are_signed;
  std::int32_t left, right, start, shift, margin;
  ByteRange range;
  ARMNN_FIELDS(LinearGuess, inputs_are_signed, left, right, start, shift, margin, range);
};

// The output may be the memory of an operand that has a step of 1.
struct BytePairs {
  const std::uint8_t *left, *right;
  Size left_step, right_step;  // 1, or 0 for one repeated value
  std::int8_t* output;
  Size count;
};

struct ByteEncoding {
  bool is_signed;
  int offset;
  ARMNN_FIELDS(ByteEncoding, is_signed, offset);
};

// A row of output pixels. Pixel i reads rows[0] × rows[1] rows, and in each `counts[i]` pixels from `starts[i]`.
// The elements may be int16 too. The steps between rows count bytes.
struct BytePoolingRow {
  const std::uint8_t* input;
  Size rows[2], row_steps[2];
  const Size *starts, *counts;
  Size pixels, dilation, channels;
  ByteEncoding stored;
  bool has_words;
};

// The average is of the stored values, with ties away from zero. The sum is int32, and of values less the offset.
ARMNN_ENUM(BytePoolingMethod, max, average, sum);

struct ByteKernels {
  // NaN is taken as 0.
  void (*quantize)(const float* input, float scale, bool ties_away, ByteRange, std::int8_t* output, Size count);
  void (*dequantize)(const std::uint8_t* input, ByteEncoding, float scale, float* output, Size count);
  void (*look_up)(const std::int8_t* table, const std::uint8_t* input, std::int8_t* output, Size count);
  // The table has a row of 256 for each byte on the left. A guess, if there is one, spares most of the look-ups.
  void (*look_up_pairs)(const std::int8_t* table, const LinearGuess* guess, const BytePairs&);
  // The scales are the same for a vector of channels.
  void (*multiply_pairs)(const ChannelScales&, ByteEncoding left, ByteEncoding right, const BytePairs&);
  void (*pool)(BytePoolingMethod, const BytePoolingRow&, void* output);
  // For fixed_point with any shift.
  void (*rescale)(const ChannelScales&, const std::int32_t* sums, Size channels, std::int8_t* output);
};

}  // namespace armnn_py
