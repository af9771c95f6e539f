#include "kernels/layer_norm.hpp"

#include "kernels/line_walk.hpp"
#include "kernels/norm_range.hpp"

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
      prefetch(output, i);
      const Float deviation = keep_lanes(load(row + i, lanes) - pivot, lanes);
      first = first + deviation;
      second = fma(deviation, deviation, second);
    });
    const double offset = rows.centred ? sums.first * inverse_count : 0, square = sums.second * inverse_count;
    if (!(square < infinity && square + rows.eps > least_mean_square)) break;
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

// Finite, since an eps of 0 must not turn a constant row into 0 * infinity.
ARMNN_INLINE double inverse_deviation(Moments moments, double eps) {
  return moments.variance + eps == 0 ? __FLT_MAX__ : 1 / __builtin_sqrt(moments.variance + eps);
}

// Gives a row's values a mean of 0 and a variance of 1. What one float cannot hold of the mean goes into the offset.
struct Standardizer {
  float mean, scale, offset;

  // For values that have been multiplied by `factor`.
  static ARMNN_INLINE Standardizer of(Moments moments, double eps, double factor = 1) {
    const double mean = moments.mean * factor, exact = inverse_deviation(moments, eps) / factor;
    const double inverse = exact > __FLT_MAX__ ? __FLT_MAX__ : exact;
    return {float(mean), float(inverse), float((float(mean) - mean) * inverse)};
  }

  ARMNN_INLINE Float operator()(Float x) const { return fma(x - mean, scale, offset); }
  ARMNN_INLINE Float operator()(Float x, Float factor) const { return fma(fma(x, factor, -mean), scale, offset); }
};

template <class T>
void apply(NormRows rows, const Moments* moments, const float* scale, const float* shift, void* destination,
           bool streams) {
  const Size next_block = rows.count * rows.width;
  for (Size row = 0; row < rows.count; ++row) {
    const T* input = static_cast<const T*>(rows.input) + row * rows.width;
    T* output = static_cast<T*>(destination) + row * rows.width;
    const double factor = range_factor(moments[row].variance, rows.eps);
    const Standardizer standardized = Standardizer::of(moments[row], rows.eps, factor);
    write_vectors(output, rows.width, streams, [=](Size i, auto lanes) {
      // This block is in cache, so reading the next one can overlap with the writing.
      prefetch(input + i, next_block);
      const Float x = standardized(load(input + i, lanes), float(factor));
      return fma(x, load(scale + i, lanes), load(shift + i, lanes));
    });
  }
}

// With x̂ standardized, a row's gradient is (dy * scale + through_mean + x̂ * through_variance) * standardized.scale.
struct RowFactors {
  Standardizer standardized;
  float through_mean, through_variance;
};

// The measured statistic if the given one is a rounding of it, give or take another library's last bits.
ARMNN_INLINE double unrounded(double given, double measured) {
  return float(measured) == given || __builtin_fabs(measured - given) <= 0x1p-20 * __builtin_fabs(measured) ? measured
                                                                                                            : given;
}

template <class T>
struct Backward {
  NormRows rows;
  bool constant;
  const float* scale;
  RowGradients gradients;

  ARMNN_INLINE const T* input(Size row) const { return static_cast<const T*>(rows.input) + row * rows.width; }
  ARMNN_INLINE const T* incoming(Size row) const {
    return static_cast<const T*>(gradients.of_output) + row * rows.width;
  }
  ARMNN_INLINE T* outgoing(Size row) const { return static_cast<T*>(gradients.of_input) + row * rows.width; }

  // Such rows have no freedom left once they are standardized, so the terms of their gradient cancel.
  ARMNN_INLINE bool are_short() const { return !constant && rows.width <= 1 + rows.centred; }

  // Measures a row again where float32 has lost digits that matter: of a large mean, or of a variance out of range.
  ARMNN_INLINE Moments restored(Size row, Moments given) const {
    const double square = given.variance + rows.eps;
    const bool is_ordinary = given.mean * given.mean <= 16 * square && least_mean_square < square && square < infinity;
    if (constant || (is_ordinary && !are_short())) return given;
    const Moments own = are_short() ? measure_exactly(input(row), rows.width, rows.centred)
                                    : measure_row(rows, input(row), outgoing(row));
    return {unrounded(given.mean, own.mean), unrounded(given.variance, own.variance)};
  }

  // The whole of one row, in float64.
  __attribute__((noinline)) void write_exactly(Size row, Moments moments) const {
    const double inverse = inverse_deviation(moments, rows.eps), count = double(rows.width);
    const auto standardized = [&](Size i) { return (load_one(input(row) + i) - moments.mean) * inverse; };
    double through_mean = 0, through_variance = 0;
    for (Size i = 0; i < rows.width && !constant; ++i) {
      const double scaled = double(load_one(incoming(row) + i)) * scale[i];
      through_mean -= rows.centred ? scaled / count : 0;
      through_variance -= scaled * standardized(i) / count;
    }
    for (Size i = 0; i < rows.width; ++i) {
      const double x = standardized(i), dy = load_one(incoming(row) + i), direct = dy * scale[i] + through_mean;
      if (gradients.of_scale) gradients.of_scale[i] += float(dy * x), gradients.of_shift[i] += float(dy);
      store(outgoing(row) + i, Float(float((constant ? direct : direct + x * through_variance) * inverse)), 1);
    }
  }

  ARMNN_INLINE void measure(Size row, RowFactors& result) const {
    const RowFactors factors = result;
    const Pair sums = sum_pair(rows.width, [&](Float& first, Float& second, Size i, auto lanes) {
      prefetch(outgoing(row), i);
      const Float scaled = load(incoming(row) + i, lanes) * load(scale + i, lanes);
      first = first + scaled;
      second = fma(scaled, keep_lanes(factors.standardized(load(input(row) + i, lanes)), lanes), second);
    });
    const double inverse_count = 1 / double(rows.width);
    result.through_mean = rows.centred ? float(-sums.first * inverse_count) : 0.0f;
    result.through_variance = float(-sums.second * inverse_count);
  }

  // Rows that are written together share the loads and stores of what belongs to a column.
  template <int Count>
  ARMNN_INLINE void write(Size first, const RowFactors* all_factors, Size ahead) const {
    RowFactors factors[Count];
    for (int i = 0; i < Count; ++i) factors[i] = all_factors[first + i];
    for_each_vector(rows.width, [&](Size i, auto lanes) {
      const Float column_scale = load(scale + i, lanes);
      Float x[Count], dy[Count];
      ARMNN_UNROLL
      for (int r = 0; r < Count; ++r) {
        prefetch(input(first + r) + i, ahead);
        prefetch(incoming(first + r) + i, ahead);
        x[r] = factors[r].standardized(load(input(first + r) + i, lanes));
        dy[r] = load(incoming(first + r) + i, lanes);
      }
      if (gradients.of_scale) {
        Float of_scale = load(gradients.of_scale + i, lanes), of_shift = load(gradients.of_shift + i, lanes);
        ARMNN_UNROLL
        for (int r = 0; r < Count; ++r) of_scale = fma(dy[r], x[r], of_scale), of_shift = of_shift + dy[r];
        store(gradients.of_scale + i, of_scale, lanes);
        store(gradients.of_shift + i, of_shift, lanes);
      }
      ARMNN_UNROLL
      for (int r = 0; r < Count; ++r) {
        const Float direct = fma(dy[r], column_scale, factors[r].through_mean);
        const Float total = constant ? direct : fma(x[r], factors[r].through_variance, direct);
        store(outgoing(first + r) + i, total * factors[r].standardized.scale, lanes);
      }
    });
  }
};

template <class T>
__attribute__((flatten)) void backward(NormRows rows, const Moments* given, bool constant, const float* scale,
                                       RowGradients gradients) {
  constexpr int together = 2;
  const Backward<T> pass{rows, constant, scale, gradients};
  Moments moments[NormRows::most];
  RowFactors factors[NormRows::most];
  for (Size row = 0; row < rows.count; ++row) {
    moments[row] = pass.restored(row, given[row]);
    factors[row] = {Standardizer::of(moments[row], rows.eps), 0, 0};
  }
  const auto needs_float64 = [&](Size row) {
    return pass.are_short() || range_factor(moments[row].variance, rows.eps) != 1;
  };
  // A group is measured at once, so that its rows' sums overlap, and is still in cache when it is written.
  const Size group = larger(NormRows::cached_elements / larger(rows.width, 1) / together, 1) * together;
  for (Size row = 0; row < rows.count;) {
    Size end = row;
    while (end < smaller(row + group, rows.count) && !needs_float64(end)) ++end;
    if (end == row) {
      pass.write_exactly(row, moments[row]);
      ++row;
    }
    for (Size i = row; i < end && !constant; ++i) pass.measure(i, factors[i]);
    for (; row + together <= end; row += together) pass.template write<together>(row, factors, group * rows.width);
    for (; row < end; ++row) pass.template write<1>(row, factors, 0);
  }
}

void finish_streaming() { end_streaming(); }

template <class T>
constexpr LayerNormKernels::Typed typed{measure<T>, apply<T>, finish_streaming, backward<T>};

}  // namespace

template <>
const LayerNormKernels& table() {
  static constexpr LayerNormKernels kernels{{typed<float>, typed<Half>, typed<BFloat16>}};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
