// The vector layer has no 64-bit lanes, so the loops that need them are left to the compiler's vectoriser.
#include "kernels/quantized/words.hpp"

#include "simd/bytes.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

template <class T>
ARMNN_INLINE T clamp(T x, T low, T high) {
  const T raised = x > low ? x : low;  // NaN too
  return raised > high ? high : raised;
}

void split(const std::int16_t* input, std::int8_t* __restrict high, std::uint8_t* __restrict low, Size count) {
  for (Size i = 0; i < count; ++i) high[i] = std::int8_t(input[i] >> 8), low[i] = std::uint8_t(input[i]);
}

template <int Parts>
ARMNN_INLINE double sum_at(const WordSums& sums, Size i) {
  const auto part = [&](int number) { return double(sums.parts[number][i]); };
  if constexpr (Parts == 0) return sums.whole[i] + sums.biases[i];
  if constexpr (Parts == 1) return part(0) + sums.biases[i];
  return part(0) * 256 + part(1) + sums.biases[i];
}

// Within what any word is from any offset.
ARMNN_INLINE double held(double steps) { return clamp(steps, -0x1p17, 0x1p17); }
ARMNN_INLINE int ties_away(double steps) { return int(held(steps + __builtin_copysign(0x1.fffffffffffffp-2, steps))); }

ARMNN_INLINE int in_fixed_point(double sum, double factor, double nudge) {
  const double half = 0.5 + __builtin_copysign(nudge, sum);
  // The product can have more bits than a double. This may be 1 too high, which the sign of the remainder tells.
  const int steps = int(held(sum * factor + half));
  return steps - (__builtin_fma(sum, factor, half - steps) < 0);
}

template <int Parts>
void rescale_parts(const WordSums sums, const WordScales scales, std::int16_t* __restrict output) {
  const auto store_all = [&](auto steps) {
    const auto [is_signed, offset, low, high] = scales.range;
    for (Size i = 0; i < sums.count; ++i) {
      output[i] = std::int16_t(clamp(steps(sum_at<Parts>(sums, i), i) + offset, low, high));
    }
  };
  const auto in_float32 = [&](double sum, Size i) { return double(float(sum) * float(scales.factors[i])); };
  switch (scales.arithmetic) {
    case Arithmetic::float64:
      return store_all([&](double sum, Size i) { return ties_away(sum * scales.factors[i]); });
    case Arithmetic::ties_away:
      return store_all([&](double sum, Size i) { return ties_away(in_float32(sum, i)); });
    case Arithmetic::ties_to_even:
      return store_all([&](double sum, Size i) { return int(held(__builtin_rint(in_float32(sum, i)))); });
    default:
      return store_all([&](double sum, Size i) { return in_fixed_point(sum, scales.factors[i], scales.nudges[i]); });
  }
}

void rescale(const WordSums& sums, const WordScales& scales, std::int16_t* output) {
  constexpr decltype(&rescale_parts<0>) by_parts[] = {rescale_parts<0>, rescale_parts<1>, rescale_parts<2>};
  by_parts[sums.part_count](sums, scales, output);
}

struct Factor {
  FixedPoint multiplier;
  int left_shift;

  ARMNN_INLINE explicit Factor(WordFactor given)
      : multiplier(given.mantissa, given.right_shift), left_shift(given.left_shift) {}
  ARMNN_INLINE Int operator()(Int x) const { return multiplier.times<true>(x << left_shift); }
};

void combine(const WordTerms* terms, WordFactor to_output, ByteRange range, const WordPairs& shared) {
  const WordPairs pairs = shared;
  const Factor finish(to_output);
  const Int first_left = *pairs.left, first_right = *pairs.right;
  const auto store_all = [&](auto formula) {
    for_each_vector(pairs.count, [&](Size i, auto lanes) {
      const Int a = pairs.left_step ? load(pairs.left + i, lanes) : first_left;
      const Int b = pairs.right_step ? load(pairs.right + i, lanes) : first_right;
      store(pairs.output + i, min(max(finish(formula(a, b)), Int(range.low)), Int(range.high)), lanes);
    });
  };
  if (!terms) return store_all([](Int a, Int b) { return a * b; });
  const Factor left(terms->left), right(terms->right);
  if (terms->subtracts) return store_all([&](Int a, Int b) { return left(a) - right(b); });
  store_all([&](Int a, Int b) { return left(a) + right(b); });
}

void softmax(const std::int16_t* exponentials, const std::int16_t* reciprocals, const std::int16_t* input,
             std::int16_t* output, Size count) {
  std::int16_t largest = INT16_MIN;
  for (Size i = 0; i < count; ++i) largest = input[i] > largest ? input[i] : largest;
  Size total = 0;
  for (Size i = 0; i < count; ++i) total += output[i] = exponentials[largest - input[i]];
  // Beyond this total, every probability rounds to 0.
  total = clamp<Size>(total, 2, INT32_MAX);
  const int shift = 63 - __builtin_clzll(total);
  const Size fraction = (((total << (30 - shift)) + (1 << 13)) >> 14) - 65536;
  const Int reciprocal = reciprocals[smaller(fraction, 65535)], half = 1 << (shift - 1);
  for_each_vector(count, [&](Size i, auto lanes) {
    store(output + i, min((load(output + i, lanes) * reciprocal + half) >> shift, Int(INT16_MAX)), lanes);
  });
}

void multiply_rows(const RunningProducts& shared, ByteRange range, std::int16_t* output) {
  constexpr Size block = 256;
  const RunningProducts rows = shared;
  const auto saturated = [](Size x) { return clamp<Size>(x, INT32_MIN, INT32_MAX); };
  const int left = int(larger(-rows.shift, 0)), right = int(larger(rows.shift, 0));
  const auto scaled = [&](Size x) {
    return saturated(saturated((x * rows.mantissa + (Size(1) << right >> 1)) >> right) << left);
  };
  for (Size first = 0; first < rows.count; first += block) {
    const Size count = smaller(rows.count - first, block);
    const std::int16_t* row = rows.input + first;
    Size products[block];
    for (Size i = 0; i < count; ++i) products[i] = row[i] - rows.offset;
    for (Size step = 1; step < rows.length; ++step) {
      row += rows.stride;
      for (Size i = 0; i < count; ++i) products[i] = scaled(products[i] * (row[i] - rows.offset));
    }
    for (Size i = 0; i < count; ++i) {
      output[first + i] = std::int16_t(clamp<Size>(scaled(products[i]) + range.offset, range.low, range.high));
    }
  }
}

}  // namespace

template <>
const WordKernels& byte_table<WordKernels, byte_multiply>() {
  static constexpr WordKernels kernels{split, rescale, combine, softmax, multiply_rows};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
