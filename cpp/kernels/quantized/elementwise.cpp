#include "kernels/quantized/elementwise.hpp"

#include "kernels/quantized/scalers.hpp"

#ifdef ARMNN_BYTES_ON_neon
#include "kernels/quantized/linear_digits.hpp"
#endif

namespace armnn_py::ARMNN_ISA {
namespace {

// The bytes less their offset.
template <class Lanes = AllLanes>
ARMNN_INLINE Int centred(const std::uint8_t* from, ByteEncoding stored, Lanes lanes = {}) {
  return (load(from, lanes) ^ 128 * stored.is_signed) - (stored.offset + 128 * stored.is_signed);
}

void quantize(const float* input, float scale, bool ties_away, ByteRange range, std::int8_t* output, Size count) {
  const Narrowing narrowing(range);
  for_each_bytes(count, [&](Size i, auto bytes) {
    Int steps[4];
    ARMNN_UNROLL
    for (int v = 0; v < 4; ++v) {
      const int first = int(smaller(v * width, bytes));
      const Float x = bytes - first >= width ? load(input + i + first) : load(input + i + first, bytes - first);
      steps[v] = whole_steps(select(is_nan(x), 0.0f, x) / scale, ties_away);
    }
    store_bytes(output + i, narrowing(steps[0], steps[1], steps[2], steps[3]), bytes);
  });
}

void dequantize(const std::uint8_t* input, ByteEncoding stored, float scale, float* output, Size count) {
  for_each_vector(count, [=](Size i, auto lanes) {
    store(output + i, to_float(centred(input + i, stored, lanes)) * scale, lanes);
  });
}

void look_up(const std::int8_t* entries, const std::uint8_t* input, std::int8_t* output, Size count) {
  const ByteTable table(entries);
  for_each_bytes(count,
                 [&](Size i, auto bytes) { store_bytes(output + i, table(load_bytes(input + i, bytes)), bytes); });
}

ARMNN_INLINE std::int8_t entry_for(const std::int8_t* table, const BytePairs& pairs, Size i) {
  return table[pairs.left[i * pairs.left_step] * 256 + pairs.right[i * pairs.right_step]];
}

void look_up_each(const std::int8_t* table, const BytePairs pairs, Size first, Size end) {
  for (Size i = first; i < end; ++i) pairs.output[i] = entry_for(table, pairs, i);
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

#ifdef ARMNN_BYTES_ON_neon
void guess_in_digits(const std::int8_t* table, const LinearGuess& guess, const BytePairs pairs) {
  const Narrowing narrowing(guess.range);
  const LinearDigits digits(guess);
  for_each_pairs(pairs, [&](const void* left, const void* right, Size i, auto bytes) {
    Bytes result;
    if (digits(load_bytes(left), load_bytes(right), narrowing.offset, result)) {
      return store_bytes(pairs.output + i, narrowing.is_plain ? result : narrowing.stored(result), bytes);
    }
    // No call, which would have the constants leave their registers.
    for (Size k = i; k < i + bytes; ++k) pairs.output[k] = entry_for(table, pairs, k);
  });
}
#endif

void look_up_pairs(const std::int8_t* table, const LinearGuess* guess, const BytePairs& pairs) {
  if (!guess) return look_up_each(table, pairs, 0, pairs.count);
#ifdef ARMNN_BYTES_ON_neon
  if (LinearDigits::can_hold(*guess)) return guess_in_digits(table, *guess, pairs);
#endif
  (guess->inputs_are_signed ? guess_pairs<std::int8_t> : guess_pairs<std::uint8_t>)(table, *guess, pairs);
}

template <class Scaler>
__attribute__((flatten)) void multiply_with(const ChannelScales& scales, const ByteEncoding left,
                                            const ByteEncoding right, const BytePairs pairs) {
  const Scaler scaler(scales, 0);
  const Narrowing narrowing(scales.range);
  for_each_pairs(pairs, [&](const std::uint8_t* a, const std::uint8_t* b, Size i, auto bytes) {
    Int products[4];
    ARMNN_UNROLL
    for (int v = 0; v < 4; ++v) products[v] = centred(a + v * width, left) * centred(b + v * width, right);
    with_scaling(scaler, [&](auto scale) {
      ARMNN_UNROLL
      for (Int& product : products) product = scale(scaler, product);
    });
    store_bytes(pairs.output + i, narrowing(products[0], products[1], products[2], products[3]), bytes);
  });
}

void multiply_pairs(const ChannelScales& scales, ByteEncoding left, ByteEncoding right, const BytePairs& pairs) {
  const bool is_fixed = scales.arithmetic == Arithmetic::fixed_point;
  (is_fixed ? multiply_with<FixedPointScaler> : multiply_with<FloatScaler>)(scales, left, right, pairs);
}

template <class T, class Body>
ARMNN_INLINE void for_each_tap(const BytePoolingRow& row, Size pixel, Size channel, Body body) {
  const std::uint8_t* first = row.input + (row.starts[pixel] * row.channels + channel) * sizeof(T);
  const Size count = row.counts[pixel];
  for (Size z = 0; z < row.rows[0]; ++z) {
    for (Size y = 0; y < row.rows[1]; ++y) {
      const T* line = (const T*)(first + z * row.row_steps[0] + y * row.row_steps[1]);
      for (Size x = 0; x < count; ++x) body(line + x * row.dilation * row.channels);
    }
  }
}

void pool_maximum(const BytePoolingRow row, std::int8_t* output) {
  const Bytes flip = repeated(row.stored.is_signed ? 0 : 128);
  for (Size pixel = 0; pixel < row.pixels; ++pixel, output += row.channels) {
    for_each_bytes(row.channels, [&](Size channel, auto bytes) {
      Bytes largest = repeated(-128);
      for_each_tap<std::uint8_t>(
          row, pixel, channel, [&](const std::uint8_t* tap) { largest = max(largest, load_bytes(tap, bytes) ^ flip); });
      store_bytes(output + channel, largest ^ flip, bytes);
    });
  }
}

void pool_largest_words(const BytePoolingRow row, std::int16_t* output) {
  for (Size pixel = 0; pixel < row.pixels; ++pixel, output += row.channels) {
    for_each_vector(row.channels, [&](Size channel, auto lanes) {
      Int largest = INT16_MIN;
      for_each_tap<std::int16_t>(row, pixel, channel,
                                 [&](const std::int16_t* tap) { largest = max(largest, load(tap, lanes)); });
      store(output + channel, largest, lanes);
    });
  }
}

// With ties away from zero. The quotient has 16 bits at most, so the float estimate is off by 1 at most.
ARMNN_INLINE Int divided(Int sums, std::int32_t count) {
  const Mask is_negative = sums < Int(0);
  const Int raised = select(is_negative, 0 - sums, sums) + count / 2;
  Int quotient = truncate_to_int(to_float(raised) / float(count));
  const Int rest = raised - quotient * count;
  quotient = quotient + select(rest < Int(count), rest >> 31, Int(1));
  return select(is_negative, 0 - quotient, quotient);
}

template <class T>
__attribute__((flatten)) void pool_sums(const BytePoolingRow row, bool averages, void* output) {
  for (Size pixel = 0; pixel < row.pixels; ++pixel) {
    const auto count = std::int32_t(row.rows[0] * row.rows[1] * row.counts[pixel]);
    const auto pool_vector = [&](Size channel, auto lanes) {
      Int sums = 0;
      for_each_tap<T>(row, pixel, channel, [&](const T* tap) { sums = sums + load(tap, lanes); });
      const Size place = pixel * row.channels + channel;
      if (averages) {
        store((T*)output + place, count > 0 ? divided(sums, count) : Int(row.stored.offset), lanes);
      } else {
        store((std::int32_t*)output + place, sums - Int(row.stored.offset) * count, lanes);
      }
    };
    if (row.channels < width) {
      pool_vector(0, int(row.channels));
      continue;
    }
    // Part of a vector is slow to load, so the last one overlaps the one before.
    for (Size channel = 0; channel < row.channels; channel += width)
      pool_vector(smaller(channel, row.channels - width), AllLanes{});
  }
}

void pool(BytePoolingMethod method, const BytePoolingRow& row, void* output) {
  if (method == BytePoolingMethod::max) {
    return row.has_words ? pool_largest_words(row, (std::int16_t*)output) : pool_maximum(row, (std::int8_t*)output);
  }
  const bool averages = method == BytePoolingMethod::average;
  if (row.has_words) return pool_sums<std::int16_t>(row, averages, output);
  (row.stored.is_signed ? pool_sums<std::int8_t> : pool_sums<std::uint8_t>)(row, averages, output);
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
const ByteKernels& byte_table<ByteKernels, byte_multiply>() {
  static constexpr ByteKernels kernels{quantize, dequantize, look_up, look_up_pairs, multiply_pairs, pool, rescale};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
