#include "kernels/layer_norm.hpp"

#include "kernels/line_walk.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

struct Pair {
  double first = 0, second = 0;
};

// Calls body(first, second, index, lanes), which adds a vector's terms to two partial sums. Returns their totals.
template <class Body>
ARMNN_INLINE Pair sum_pair(Size count, Body body) {
  Pair totals;
  for (Size start = 0; start < count; start += line_chunk) {
    LaneSum first, second;
    for_each_part(smaller(line_chunk, count - start),
                  [&](int part, Size i, auto lanes) { body(first.parts[part], second.parts[part], start + i, lanes); });
    totals.first += first.fold();
    totals.second += second.fold();
  }
  return totals;
}

// Two passes in float64, for the rare row whose squares leave the range of float32.
template <class T>
Moments measure_exactly(const T* row, Size count, bool centred) {
  double total = 0, squares = 0;
  for (Size i = 0; centred && i < count; ++i) total += load_one(row + i);
  const double mean = total / double(count);
  for (Size i = 0; i < count; ++i) {
    const double deviation = load_one(row + i) - mean;
    squares += deviation * deviation;
  }
  return {mean, squares / double(count)};
}

template <class T>
ARMNN_INLINE Moments measure_row(NormRows rows, const T* row, const T* output) {
  const double inverse_count = 1 / double(rows.width);
  float pivot = 0;
  for (int pass = 0; pass < 3; ++pass) {
    const Pair sums = sum_pair(rows.width, [=](Float& first, Float& second, Size i, auto lanes) {
      prefetch<Cache::first>(output, i);
      const Float deviation = keep_lanes(load(row + i, lanes) - pivot, lanes);
      first = first + deviation;
      second = fma(deviation, deviation, second);
    });
    const double offset = rows.centred ? sums.first * inverse_count : 0, square = sums.second * inverse_count;
    if (!(square < infinity && square + rows.eps > 0x1p-100)) break;
    // Subtracting the squared offset must cancel no more than two bits.
    if (offset * offset <= 0.75 * square) return {pivot + offset, square - offset * offset};
    pivot = float(pivot + offset);
  }
  return measure_exactly(row, rows.width, rows.centred);
}

template <class T>
void measure(NormRows rows, const void* output, Moments* moments) {
  for (Size row = 0, start = 0; row < rows.count; ++row, start += rows.width) {
    moments[row] = measure_row(rows, static_cast<const T*>(rows.input) + start, static_cast<const T*>(output) + start);
  }
}

// Gives a row's values a mean of 0 and a variance of 1. What one float cannot hold of the mean goes into the offset.
struct Standardizer {
  Float mean, scale, offset;

  ARMNN_INLINE Standardizer(Moments moments, double eps) {
    const double inverse = 1 / __builtin_sqrt(moments.variance + eps);
    // A tiny eps must not turn a constant row into 0 * infinity.
    const double finite = inverse > __FLT_MAX__ ? __FLT_MAX__ : inverse;
    mean = float(moments.mean);
    scale = float(finite);
    offset = float((float(moments.mean) - moments.mean) * finite);
  }

  ARMNN_INLINE Float operator()(Float x) const { return fma(x - mean, scale, offset); }
};

template <class T>
void apply(NormRows rows, const Moments* moments, const float* scale, const float* shift, void* destination) {
  const Size next_block = rows.count * rows.width;
  for (Size row = 0; row < rows.count; ++row) {
    const T* input = static_cast<const T*>(rows.input) + row * rows.width;
    T* output = static_cast<T*>(destination) + row * rows.width;
    const Standardizer standardized(moments[row], rows.eps);
    for_each_vector(rows.width, [=](Size i, auto lanes) {
      // This block is in cache, so reading the next one can overlap with the writing.
      prefetch<Cache::first>(input + i, next_block);
      const Float x = standardized(load(input + i, lanes));
      store(output + i, fma(x, load(scale + i, lanes), load(shift + i, lanes)), lanes);
    });
  }
}

template <class T>
void backward(NormRows rows, const Moments* moments, bool constant, const float* scale, RowGradients gradients) {
  const Size ahead = larger(rows.width, 1024);
  const double inverse_count = 1 / double(rows.width);
  for (Size row = 0; row < rows.count; ++row) {
    const T* input = static_cast<const T*>(rows.input) + row * rows.width;
    const T* incoming = static_cast<const T*>(gradients.of_output) + row * rows.width;
    T* outgoing = static_cast<T*>(gradients.of_input) + row * rows.width;
    const Standardizer standardized(moments[row], rows.eps);

    const Pair sums = sum_pair(constant ? 0 : rows.width, [=](Float& first, Float& second, Size i, auto lanes) {
      prefetch<Cache::first>(outgoing + i, ahead);
      const Float scaled = load(incoming + i, lanes) * load(scale + i, lanes);
      first = first + scaled;
      second = fma(scaled, keep_lanes(standardized(load(input + i, lanes)), lanes), second);
    });
    const Float through_mean = rows.centred ? float(-sums.first * inverse_count) : 0.0f;
    const Float through_variance = float(-sums.second * inverse_count);

    for_each_vector(rows.width, [=](Size i, auto lanes) {
      prefetch<Cache::first>(input + i, ahead);
      prefetch<Cache::first>(incoming + i, ahead);
      const Float x = standardized(load(input + i, lanes)), dy = load(incoming + i, lanes);
      if (gradients.of_scale) {
        store(gradients.of_scale + i, fma(dy, x, load(gradients.of_scale + i, lanes)), lanes);
        store(gradients.of_shift + i, dy + load(gradients.of_shift + i, lanes), lanes);
      }
      const Float direct = fma(dy, load(scale + i, lanes), through_mean);
      store(outgoing + i, (constant ? direct : fma(x, through_variance, direct)) * standardized.scale, lanes);
    });
  }
}

template <class T>
constexpr LayerNormKernels::Typed typed{measure<T>, apply<T>, backward<T>};

}  // namespace

template <>
const LayerNormKernels& table() {
  static constexpr LayerNormKernels kernels{{typed<float>, typed<Half>, typed<BFloat16>}};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
