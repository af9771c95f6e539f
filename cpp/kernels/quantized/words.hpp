// Quantised kernels on words, which are int16. A layer with weights has none of its own: it splits each word into two
// bytes, multiplies those as any others, and joins the sums here.
#pragma once

#include "kernels/quantized/rescaling.hpp"

namespace armnn_py {

// Each sum is its bias plus one of: whole float64 numbers; the int32 sums of bytes; or in two parts, those of the high
// bytes of words and those of the low ones.
struct WordSums {
  const double* whole;
  const std::int32_t* parts[2];
  int part_count;
  const double* biases;
  Size count;
};

// The tables have an entry for each sum. In fixed point a result is exactly floor(sum * factor + 1/2 ± nudge), with the
// sign of the sum. The nudge is what an earlier rounding adds.
struct WordScales {
  Arithmetic arithmetic;
  const double *factors, *nudges;
  ByteRange range;
};

// Shifts left, multiplies by mantissa / 2^31, and then shifts right by 1 to 31. The last two round.
struct WordFactor {
  std::int32_t left_shift, mantissa, right_shift;
  ARMNN_FIELDS(WordFactor, left_shift, mantissa, right_shift);
};

// The output may be the memory of an operand that has a step of 1.
struct WordPairs {
  const std::int16_t *left, *right;
  Size left_step, right_step;  // 1, or 0 for one repeated value
  std::int16_t* output;
  Size count;
};

// The factors that bring two terms to one scale.
struct WordTerms {
  WordFactor left, right;
  bool subtracts;
  ARMNN_FIELDS(WordTerms, left, right, subtracts);
};

// `length` rows, `stride` apart, of `count` values less their offset. Each step of a product multiplies by
// mantissa / 2^shift too, with ties rounded up.
struct RunningProducts {
  const std::int16_t* input;
  Size length, stride, count;
  int offset, mantissa, shift;
};

struct WordKernels {
  // The high byte is signed, and the low one is not.
  void (*split)(const std::int16_t* input, std::int8_t* high, std::uint8_t* low, Size count);
  void (*rescale)(const WordSums&, const WordScales&, std::int16_t* output);
  // The sum of the terms, or without any the product. No operand has an offset.
  void (*combine)(const WordTerms*, WordFactor to_output, ByteRange, const WordPairs&);
  // The tables have 15 bits of fraction: the exponential for each distance from the line's maximum, and 1 / x for x
  // from 1 to 2 in 65,536 steps. It may work in place.
  void (*softmax)(const std::int16_t* exponentials, const std::int16_t* reciprocals, const std::int16_t* input,
                  std::int16_t* output, Size count);
  void (*multiply_rows)(const RunningProducts&, ByteRange, std::int16_t* output);
};

}  // namespace armnn_py
