#include "kernels/pooling.hpp"

#include "kernels/line_walk.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

template <Size value>
struct Constant {
  constexpr operator Size() const { return value; }
};

// Calls body(count), with the usual sizes of a window as constants so that their loops unroll.
template <class Body>
ARMNN_INLINE void with_count(Size count, Body body) {
  if (count == 2) return body(Constant<2>{});
  if (count == 3) return body(Constant<3>{});
  body(count);
}

template <class Combine, class Count, class Tap>
ARMNN_INLINE Float combine_taps(Count count, Tap tap) {
  Float result = tap(0);
  for (Size i = 1; i < count; ++i) result = Combine{}(result, tap(i));
  return result;
}

template <class Combine, bool squared>
void merge(const float* input, const Size* __restrict offsets, Size rows, Size length, float* merged) {
  with_count(rows, [=](auto count) {
    for_each_vector(length, [=](Size i, auto lanes) {
      const auto tap = [&](Size row) {
        const Float x = load(input + offsets[row] + i, lanes);
        return squared ? x * x : x;
      };
      store(merged + i, combine_taps<Combine>(count, tap), lanes);
    });
  });
}

void merge_rows(PoolingAlgorithm algorithm, const float* input, const Size* offsets, Size count, Size length,
                float* merged) {
  const auto kernel = algorithm == PoolingAlgorithm::max  ? merge<Maximum, false>
                      : algorithm == PoolingAlgorithm::l2 ? merge<Add, true>
                                                          : merge<Add, false>;
  kernel(input, offsets, count, length, merged);
}

// finish(total, divisor) gives an output.
template <class Combine, class Finish>
ARMNN_INLINE void slide_with(PoolingRow windows, const float* row, float* output, Finish finish) {
  const Size channels = windows.channels, tap_step = windows.dilation * channels;
  with_count(windows.kernel, [=](auto count) {
    if (windows.starts) {
      return for_each_vector(windows.outputs * channels, [=](Size i, auto lanes) {
        const auto adjacent = [&](Size k) { return load(row + k * tap_step + i, lanes); };
        const auto spread = [&](Size k) { return gather(row + k * tap_step, load(windows.starts + i, lanes)); };
        const Float total =
            windows.stride == 1 ? combine_taps<Combine>(count, adjacent) : combine_taps<Combine>(count, spread);
        store(output + i, finish(total, load(windows.divisors + i, lanes)), lanes);
      });
    }
    for (Size pixel = 0; pixel < windows.outputs; ++pixel) {
      const float* first = row + pixel * windows.stride * channels;
      for_each_vector(channels, [=](Size c, auto lanes) {
        const Float total = combine_taps<Combine>(count, [&](Size k) { return load(first + k * tap_step + c, lanes); });
        store(output + pixel * channels + c, finish(total, windows.divisors[pixel]), lanes);
      });
    }
  });
}

void slide(PoolingAlgorithm algorithm, PoolingRow windows, float divisor, const float* row, float* output) {
  if (algorithm == PoolingAlgorithm::max) {
    return slide_with<Maximum>(windows, row, output, [](Float total, Float) { return total; });
  }
  slide_with<Add>(windows, row, output, [=](Float total, Float taps) {
    if (algorithm == PoolingAlgorithm::sum) return total;
    const Float mean = total / (taps * divisor);
    return algorithm == PoolingAlgorithm::l2 ? sqrt(mean) : mean;
  });
}

}  // namespace

template <>
const PoolingKernels& table() {
  static constexpr PoolingKernels kernels{merge_rows, slide};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
