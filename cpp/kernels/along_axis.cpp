#include "kernels/line_walk.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// Replaces each line's value by function(value).
template <class Function>
ARMNN_INLINE void map_lines(Lines lines, float* values, Function function) {
  for_each_vector(lines.count,
                  [&](Size i, auto lanes) { store(values + i, function(load(values + i, lanes)), lanes); });
}

// The largest of sign * x.
void find_peaks(Lines lines, float sign, const float* input, float* peaks) {
  fold<Maximum>(lines, peaks, [=](auto at) { return at.read(input) * sign; });
}

// e^x for x of at most 0, in two thirds of exp's instructions. Below 2e-38 it gives 0, which no sum with a 1 notices.
ARMNN_INLINE Float decay(Float x) {
  const auto [exponent, fraction] = split_exponential(x);
  const Float scale = power_of_two(exponent);
  return select(x < -87.0f, 0.0f, fma(fraction, scale, scale));
}

// Also writes the terms to `output`, unless that is null.
void sum_exponentials(Lines lines, float beta, const float* pivots, const float* input, float* output, float* sums) {
  const Size next_block = lines.count * lines.stride;
  add_up(lines, sums, [=](auto at) {
    // This pass waits for arithmetic, so memory has time to bring the next block.
    prefetch(input + at.offset, next_block);
    const Float term = decay((at.read(input) - at.of(pivots)) * beta);
    if (output) at.write(output, term);
    return term;
  });
}

void log_sum_exp(Lines lines, const float* input, float* output) {
  float pivots[Lines::most];
  find_peaks(lines, 1, input, pivots);
  sum_exponentials(lines, 1, pivots, input, nullptr, output);
  for_each_vector(lines.count, [&](Size i, auto lanes) {
    const Float pivot = load(pivots + i, lanes);
    store(output + i, select(abs(pivot) == infinity, pivot, log(load(output + i, lanes)) + pivot), lanes);
  });
}

void reduce(Lines lines, Reduction reduction, const float* input, float* output) {
  switch (reduction) {
    case Reduction::sum:
      return add_up(lines, output, [=](auto at) { return at.read(input); });
    case Reduction::l1:
      return add_up(lines, output, [=](auto at) { return abs(at.read(input)); });
    case Reduction::sum_square:
      return add_up(lines, output, [=](auto at) { return at.read(input) * at.read(input); });
    case Reduction::product:
      return fold<Multiply>(lines, output, [=](auto at) { return at.read(input); });
    case Reduction::max:
      return find_peaks(lines, 1, input, output);
    case Reduction::min:
      find_peaks(lines, -1, input, output);
      return map_lines(lines, output, [](Float x) { return -x; });
    case Reduction::mean:
      reduce(lines, Reduction::sum, input, output);
      return map_lines(lines, output, [&](Float x) { return x / float(lines.length); });
    case Reduction::l2:
      reduce(lines, Reduction::sum_square, input, output);
      return map_lines(lines, output, [](Float x) { return sqrt(x); });
    case Reduction::log_sum:
      reduce(lines, Reduction::sum, input, output);
      return map_lines(lines, output, [](Float x) { return log(x); });
    case Reduction::log_sum_exp:
      return log_sum_exp(lines, input, output);
  }
}

void find_extreme(Lines lines, bool largest, bool last, const float* input, std::int64_t* output) {
  const float sign = largest ? 1 : -1, direction = last ? 1 : -1;
  float peaks[Lines::most], found[Lines::most] = {};
  find_peaks(lines, sign, input, peaks);
  for (Size line = 0; line < lines.count; ++line) output[line] = -1;
  // Positions inside a chunk are exact as floats.
  for_each_chunk(lines, [&](Lines chunk, Size start) {
    fold<QuickMaximum>(chunk, found, [&](auto at) {
      const Float x = at.read(input + start * lines.step) * sign;
      return select((x == at.of(peaks)) | is_nan(x), at.positions() * direction, -infinity);
    });
    std::int32_t positions[Lines::most];
    for (Size line = 0; line < lines.count; line += width) {
      const Float position = load(found + line);
      store(positions + line, truncate_to_int(select(position == -infinity, -1.0f, abs(position))));
    }
    for (Size line = 0; line < lines.count; ++line) {
      output[line] = (positions[line] >= 0) & (last | (output[line] < 0)) ? start + positions[line] : output[line];
    }
  });
}

// A sum near 1 has lost the digits of the terms beside the peak's. Those are then added alone, for a series.
void take_logarithms(Lines lines, float beta, const float* pivots, const float* input, float* sums) {
  constexpr float near_one = 1.01f;
  bool any_is_near = false;
  for (Size line = 0; line < lines.count; ++line) any_is_near |= sums[line] < near_one;
  if (!any_is_near) return map_lines(lines, sums, [](Float x) { return log(x); });
  float rests[Lines::most];
  add_up(lines, rests, [=](auto at) {
    const Float gap = at.read(input) - at.of(pivots);
    return select(gap == 0.0f, 0.0f, exp(gap * beta));
  });
  for_each_vector(lines.count, [&](Size i, auto lanes) {
    const Float sum = load(sums + i, lanes), rest = load(rests + i, lanes);
    const Float series = rest * fma(rest, fma(rest, fma(rest, -0.25f, 1.0f / 3), -0.5f), 1.0f);
    store(sums + i, select(sum < near_one, series, log(sum)), lanes);
  });
}

void softmax(Lines lines, float beta, bool logarithm, const float* input, float* output) {
  float pivots[Lines::most], sums[Lines::most];
  // A line with a NaN may get any pivot: its sum will be NaN.
  fold<QuickMaximum>(lines, pivots, [=](auto at) { return at.read(input); });
  sum_exponentials(lines, beta, pivots, input, logarithm ? nullptr : output, sums);
  if (logarithm) {
    take_logarithms(lines, beta, pivots, input, sums);
    for_each_place(lines, [&](auto at) { at.write(output, (at.read(input) - at.of(pivots)) * beta - at.of(sums)); });
  } else {
    map_lines(lines, sums, [](Float x) { return 1.0f / x; });
    for_each_place(lines, [&](auto at) { at.write(output, at.read(output) * at.of(sums)); });
  }
}

void lp_normalize(Lines lines, Reduction norm, float eps, const float* input, float* output) {
  float divisors[Lines::most];
  reduce(lines, norm, input, divisors);
  map_lines(lines, divisors, [&](Float x) { return select(max(x, eps) == 0.0f, infinity, max(x, eps)); });
  for_each_place(lines, [&](auto at) { at.write(output, at.read(input) / at.of(divisors)); });
}

// The running sums are float64. The compiler vectorises the loop across columns.
void cumulative_sum(Lines lines, bool exclusive, bool reverse, const float* input, float* output) {
  const auto advance = [&](double& total, Size offset) {
    const double before = total;
    total += input[offset];
    output[offset] = float(exclusive ? before : total);
  };
  const auto position = [&](Size i) { return reverse ? lines.length - 1 - i : i; };
  if (lines.step == 1) {
    for (Size line = 0; line < lines.count; ++line) {
      double total = 0;
      for (Size i = 0; i < lines.length; ++i) advance(total, line * lines.stride + position(i));
    }
    return;
  }
  double totals[Lines::most] = {};
  for (Size i = 0; i < lines.length; ++i) {
    for (Size line = 0; line < lines.count; ++line) advance(totals[line], position(i) * lines.step + line);
  }
}

}  // namespace

template <>
const AlongAxisKernels& table() {
  static constexpr AlongAxisKernels kernels{reduce, find_extreme, softmax, lp_normalize, cumulative_sum};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
