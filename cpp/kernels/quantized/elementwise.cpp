#include "kernels/quantized/elementwise.hpp"

#include "kernels/quantized/scalers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

void look_up(const std::int8_t* entries, const std::uint8_t* input, std::int8_t* output, Size count) {
  const ByteTable table(entries);
  for_each_bytes(count,
                 [&](Size i, auto bytes) { store_bytes(output + i, table(load_bytes(input + i, bytes)), bytes); });
}

void look_up_each(const std::int8_t* table, const BytePairs pairs, Size first, Size end) {
  for (Size i = first; i < end; ++i) {
    pairs.output[i] = table[pairs.left[i * pairs.left_step] * 256 + pairs.right[i * pairs.right_step]];
  }
}

// Calls body(left, right, index, count) for each vector of pairs, with a whole vector to read on both sides.
template <class Body>
ARMNN_INLINE void for_each_pairs(const BytePairs& pairs, Body body) {
  std::uint8_t lefts[byte_lanes], rights[byte_lanes];
  store_bytes(lefts, repeated(*pairs.left)), store_bytes(rights, repeated(*pairs.right));
  const auto readable = [](const std::uint8_t* from, Size step, std::uint8_t* copy, auto bytes) -> const std::uint8_t* {
    if (step == 0) return copy;
    if (bytes == byte_lanes) return from;
    store_bytes(copy, load_bytes(from, bytes));
    return copy;
  };
  for_each_bytes(pairs.count, [&](Size i, auto bytes) {
    body(readable(pairs.left + i * pairs.left_step, pairs.left_step, lefts, bytes),
         readable(pairs.right + i * pairs.right_step, pairs.right_step, rights, bytes), i, bytes);
  });
}

template <class T>
void guess_pairs(const std::int8_t* table, const LinearGuess guess, const BytePairs pairs) {
  const Narrowing narrowing(guess.range);
  const Int fraction = (1 << guess.shift) - 1;
  for_each_pairs(pairs, [&](const void* left, const void* right, Size i, auto bytes) {
    Int steps[4], nearest = INT32_MAX;
    ARMNN_UNROLL
    for (int v = 0; v < 4; ++v) {
      const Int a = load((const T*)left + v * width), b = load((const T*)right + v * width);
      const Int total = a * guess.left + b * guess.right + guess.start;
      nearest = min(nearest, total & fraction);
      steps[v] = total >> guess.shift;
    }
    if (__builtin_expect(any(nearest < Int(guess.margin)), false)) return look_up_each(table, pairs, i, i + bytes);
    store_bytes(pairs.output + i, narrowing(steps[0], steps[1], steps[2], steps[3]), bytes);
  });
}

void look_up_pairs(const std::int8_t* table, const LinearGuess* guess, const BytePairs& pairs) {
  if (!guess) return look_up_each(table, pairs, 0, pairs.count);
  (guess->inputs_are_signed ? guess_pairs<std::int8_t> : guess_pairs<std::uint8_t>)(table, *guess, pairs);
}

template <class Scaler>
void multiply_with(const ChannelScales& scales, const ByteFactor left, const ByteFactor right, const BytePairs pairs) {
  const Scaler scaler(scales, 0);
  const Narrowing narrowing(scales.range);
  const auto centred = [](const std::uint8_t* from, ByteFactor factor) {
    return (load(from) ^ 128 * factor.is_signed) - (factor.offset + 128 * factor.is_signed);
  };
  for_each_pairs(pairs, [&](const std::uint8_t* a, const std::uint8_t* b, Size i, auto bytes) {
    Int products[4];
    ARMNN_UNROLL
    for (int v = 0; v < 4; ++v) products[v] = centred(a + v * width, left) * centred(b + v * width, right);
    scaler(products);
    store_bytes(pairs.output + i, narrowing(products[0], products[1], products[2], products[3]), bytes);
  });
}

void multiply_pairs(const ChannelScales& scales, ByteFactor left, ByteFactor right, const BytePairs& pairs) {
  const bool is_fixed = scales.arithmetic == Arithmetic::fixed_point;
  (is_fixed ? multiply_with<FixedPointScaler> : multiply_with<FloatScaler>)(scales, left, right, pairs);
}

template <class Body>
ARMNN_INLINE void for_each_tap(const ByteWindow& window, Size channel, Body body) {
  for (Size z = 0; z < window.counts[0]; ++z) {
    for (Size y = 0; y < window.counts[1]; ++y) {
      const std::uint8_t* row = window.first + z * window.steps[0] + y * window.steps[1] + channel;
      for (Size x = 0; x < window.counts[2]; ++x) body(row + x * window.steps[2]);
    }
  }
}

void pool_maximum(const ByteWindow& window, std::int8_t* output) {
  const Bytes flip = repeated(window.is_signed ? 0 : 128);
  for_each_bytes(window.channels, [&](Size channel, auto bytes) {
    Bytes largest = repeated(-128);
    for_each_tap(window, channel,
                 [&](const std::uint8_t* tap) { largest = max(largest, load_bytes(tap, bytes) ^ flip); });
    store_bytes(output + channel, largest ^ flip, bytes);
  });
}

// With ties away from zero. The quotient is below 256, so the float estimate is off by 1 at most.
ARMNN_INLINE Int divided(Int sums, std::int32_t count) {
  const Mask is_negative = sums < Int(0);
  const Int raised = select(is_negative, 0 - sums, sums) + count / 2;
  Int quotient = truncate_to_int(to_float(raised) / float(count));
  const Int rest = raised - quotient * count;
  quotient = quotient + select(rest < Int(count), rest >> 31, Int(1));
  return select(is_negative, 0 - quotient, quotient);
}

template <class T>
void pool_sums(const ByteWindow& window, bool averages, void* output) {
  const auto count = std::int32_t(window.counts[0] * window.counts[1] * window.counts[2]);
  for_each_vector(window.channels, [&](Size channel, auto lanes) {
    Int sums = 0;
    for_each_tap(window, channel, [&](const std::uint8_t* tap) { sums = sums + load((const T*)tap, lanes); });
    if (averages) {
      store((T*)output + channel, count > 0 ? divided(sums, count) : Int(window.offset), lanes);
    } else {
      store((std::int32_t*)output + channel, sums - Int(window.offset) * count, lanes);
    }
  });
}

void pool(BytePoolingMethod method, const ByteWindow& window, void* output) {
  if (method == BytePoolingMethod::max) return pool_maximum(window, (std::int8_t*)output);
  (window.is_signed ? pool_sums<std::int8_t> : pool_sums<std::uint8_t>)(window, method == BytePoolingMethod::average,
                                                                        output);
}

// The vector layer has no 64-bit lanes, so this loop is left to the compiler's vectoriser.
void rescale(const ChannelScales& shared, const std::int32_t* sums, Size channels, std::int8_t* __restrict output) {
  const ChannelScales scales = shared;
  const int offset = scales.range.offset, low = scales.range.low - offset, high = scales.range.high - offset;
  for (Size c = 0; c < channels; ++c) {
    const Size left = larger(-scales.shifts[c], 0), right = larger(scales.shifts[c], 0);
    const Size raised = larger(smaller(Size(sums[c]) << left, INT32_MAX), INT32_MIN);
    const Size product = (raised * scales.mantissas[c] + (1 << 30)) >> 31;
    const Size steps = (2 * product + (Size(1) << right) - (product < 0)) >> (right + 1);
    output[c] = std::int8_t(larger(smaller(steps, high), low) + offset);
  }
}

}  // namespace

template <>
const ByteKernels& byte_table<ByteKernels, has_dot>() {
  static constexpr ByteKernels kernels{look_up, look_up_pairs, multiply_pairs, pool, rescale};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
