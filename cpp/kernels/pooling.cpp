#include "kernels/pooling.hpp"

#include <utility>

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
  if (count == 5) return body(Constant<5>{});
  body(count);
}

// As for_each_vector, but the last vector overlaps the one before if there is one. Rows are short, and a part of a
// vector is slow to store and then to load again.
template <class Body>
ARMNN_INLINE void cover_with_vectors(Size count, Body body) {
  if (count < width) return body(0, int(count));
  for (Size i = 0, last = count - width;; i = smaller(i + width, last)) {
    body(i, AllLanes{});
    if (i == last) return;
  }
}

using EachLane = std::make_integer_sequence<int, width>;

// from[0], from[Stride] and so on. With the indices known, the compiler finds the cheapest shuffles.
template <int Stride, class Raw = decltype(Float::raw), int... Lane>
ARMNN_INLINE Float every(const float* from, std::integer_sequence<int, Lane...>) {
  if constexpr (width == 1) {
    return *from;
  } else {
    const Raw first = load(from).raw, second = load(from + width).raw;
    const Raw most = __builtin_shufflevector(first, second, Stride * Lane < 2 * width ? Stride * Lane : -1 ...);
    if constexpr (Stride == 2) return most;
    const Raw third = load(from + 2 * width).raw;
    return __builtin_shufflevector(most, third,
                                   Stride * Lane < 2 * width ? Lane : (Stride * Lane - width) % (2 * width)...);
  }
}

template <class Combine, class Count, class Tap>
ARMNN_INLINE Float combine_taps(Count count, Tap tap) {
  Float result = tap(0);
  for (Size i = 1; i < count; ++i) result = Combine{}(result, tap(i));
  return result;
}

template <class Combine, class Term>
__attribute__((flatten)) void merge(PoolingSources sources, PoolingBand band, float nothing, Term term) {
  const Size* offsets = sources.offsets;
  for (Size row = 0; row < band.rows; offsets += sources.counts[row++]) {
    float* merged = band.first + row * band.stride;
    with_count(sources.counts[row], [=](auto count) {
      cover_with_vectors(sources.length, [=](Size i, auto lanes) {
        const auto tap = [&](Size k) { return term(load(sources.input + offsets[k] + i, lanes)); };
        store(merged + i, count == 0 ? nothing : combine_taps<Combine>(count, tap), lanes);
      });
    });
  }
}

// `value`, or the least float if that has vanished though `source` is not 0. So only a window of zeros gives 0.
ARMNN_INLINE Float kept_above_zero(Float value, Float source) {
  return at_least(value, at_most(source, __FLT_DENORM_MIN__));
}

ARMNN_INLINE Float square(Float x) { return kept_above_zero(x * x, abs(x)); }

void merge_rows(PoolingAlgorithm algorithm, PoolingSources sources, PoolingBand band) {
  const Float factor = sources.factor;
  if (algorithm == PoolingAlgorithm::max) return merge<Maximum>(sources, band, -infinity, [](Float x) { return x; });
  if (algorithm == PoolingAlgorithm::l2)
    return merge<Add>(sources, band, 0, [=](Float x) { return square(x * factor); });
  if (sources.factor == 1) return merge<Add>(sources, band, 0, [](Float x) { return x; });
  merge<Add>(sources, band, 0, [=](Float x) { return x * factor; });
}

// finish(total, the divisor along the width, row) gives an output.
template <class Combine, class Finish>
__attribute__((flatten)) void slide_with(PoolingRow windows, PoolingBand band, float* output, Finish finish) {
  const Size channels = windows.channels, tap_step = windows.dilation * channels, length = windows.outputs * channels;
  with_count(windows.kernel, [=](auto count) {
    // fetch(from, i) gives a tap's elements for the outputs from i on, in a row that starts at `from`.
    const auto along_rows = [=](auto fetch) {
      for (Size row = 0; row < band.rows; ++row) {
        const float* first = band.first + row * band.stride;
        cover_with_vectors(length, [=](Size i, auto lanes) {
          const Float total =
              combine_taps<Combine>(count, [&](Size k) { return fetch(first + k * tap_step, i, lanes); });
          store(output + row * length + i, finish(total, load(windows.divisors + i, lanes), row), lanes);
        });
      }
    };
    if (windows.starts && windows.stride == 1) {
      return along_rows([](const float* from, Size i, auto) { return load(from + i); });
    }
    if (windows.starts && windows.stride == 2 && channels == 1) {
      return along_rows([](const float* from, Size i, auto) { return every<2>(from + 2 * i, EachLane()); });
    }
    if (windows.starts && windows.stride == 3 && channels == 1) {
      return along_rows([](const float* from, Size i, auto) { return every<3>(from + 3 * i, EachLane()); });
    }
    if (windows.starts) {
      return along_rows(
          [=](const float* from, Size i, auto lanes) { return gather(from, load(windows.starts + i, lanes)); });
    }
    for (Size row = 0; row < band.rows; ++row) {
      for (Size pixel = 0; pixel < windows.outputs; ++pixel) {
        const float* first = band.first + row * band.stride + pixel * windows.stride * channels;
        for_each_vector(channels, [=](Size c, auto lanes) {
          const Float total = combine_taps<Combine>(count, [&](Size k) { return load(first + k * tap_step + c); });
          store(output + row * length + pixel * channels + c, finish(total, windows.divisors[pixel], row), lanes);
        });
      }
    }
  });
}

void slide(PoolingAlgorithm algorithm, PoolingRow windows, const float* divisors, PoolingBand band, float* output) {
  if (algorithm == PoolingAlgorithm::max) {
    return slide_with<Maximum>(windows, band, output, [](Float total, Float, Size) { return total; });
  }
  slide_with<Add>(windows, band, output, [=](Float total, Float taps, Size row) {
    if (algorithm == PoolingAlgorithm::sum) return total;
    const Float mean = total / (taps * divisors[row]);
    return algorithm == PoolingAlgorithm::l2 ? sqrt(kept_above_zero(mean, total)) : mean;
  });
}

PoolingLosses find_losses(PoolingAlgorithm algorithm, const float* output, Size count) {
  if (algorithm == PoolingAlgorithm::max) return {};
  const auto any_output = [=](auto test) {
    Mask found = is_nan(Float(0.0f));
    for_each_vector(count, [&](Size i, auto lanes) { found = found | test(load(output + i, lanes)); });
    return any(found);
  };
  return {any_output([](Float y) { return ~(abs(y) < infinity); }),
          algorithm == PoolingAlgorithm::l2 &&
              any_output([](Float y) { return (0.0f < y) & (y < PoolingLosses::least_root); })};
}

}  // namespace

template <>
const PoolingKernels& table() {
  static constexpr PoolingKernels kernels{merge_rows, slide, find_losses};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
