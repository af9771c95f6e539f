#include "kernels/double_math.hpp"
#include "kernels/line_walk.hpp"
#include "kernels/norm_range.hpp"
#include "simd/power.hpp"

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

// Writes each line's sum of terms of its elements, with its range kept: a line whose sum overflows, or whose squares
// vanish, is summed again with its elements multiplied by a power of two.
struct RangedSums {
  static constexpr float step = 0x1p48f;

  float* sums;
  // Only if `is_scaled`: a line's elements were multiplied by its factor once, or twice if they were squared.
  float factors[Lines::most];
  bool is_scaled;

  // A root below `floor` is of no interest.
  RangedSums(Lines lines, Reduction reduction, const float* input, float* output, float floor = 0) : sums(output) {
    if (reduction == Reduction::l2 || reduction == Reduction::sum_square) {
      const float least = floor * floor > 4 * least_mean_square ? 0 : least_mean_square;
      measure<true>(lines, input, least, [](Float x) { return x * x; });
    } else if (reduction == Reduction::l1) {
      measure<false>(lines, input, 0, [](Float x) { return abs(x); });
    } else {
      measure<false>(lines, input, 0, [](Float x) { return x; });
    }
  }

  template <bool squares, class Term>
  void measure(Lines lines, const float* input, float least, Term term) {
    float* const results = sums;
    add_up(lines, results, [=](auto at) { return term(at.read(input)); });
    const auto size = [=](Size i, auto lanes) { return keep_lanes(abs(load(results + i, lanes)), lanes, 1); };
    Mask in_range = Float(0.0f) == 0.0f;
    for_each_vector(lines.count, [&](Size i, auto lanes) {
      in_range = in_range & (least <= size(i, lanes)) & (size(i, lanes) < infinity);
    });
    is_scaled = any(~in_range);
    if (!is_scaled) return;
    for_each_vector(lines.count, [&](Size i, auto lanes) {
      store(factors + i, select(size(i, lanes) < least, step, select(size(i, lanes) < infinity, 1.0f, 1 / step)));
    });
    // Rows are summed again one by one, and columns all at once, which leaves those with a factor of 1 as they are.
    const Lines part{lines.step == 1 ? 1 : lines.count, lines.length, lines.stride, lines.step};
    for (Size line = 0; line < lines.count; line += part.count) {
      if (part.count == 1 && factors[line] == 1) continue;
      add_up(part, results + line, [=, own = factors + line](auto at) {
        return term(at.read(input + line * lines.stride) * (squares ? at.of(own) * at.of(own) : at.of(own)));
      });
    }
  }

  // Replaces each line's sum by function(sum, the inverse of the factor).
  template <class Function>
  ARMNN_INLINE void map(Lines lines, Function function) const {
    if (!is_scaled) return map_lines(lines, sums, [=](Float sum) { return function(sum, 1.0f); });
    for_each_vector(lines.count, [&](Size i, auto lanes) {
      store(sums + i, function(load(sums + i, lanes), 1.0f / load(factors + i)), lanes);
    });
  }
};

// In float64, with a count of its own for the powers of two that even that cannot hold.
float multiply_exactly(const float* input, Size count, Size step) {
  constexpr double unit = 0x1p500;
  double product = 1;
  Size units = 0;
  for (Size i = 0; i < count; ++i) {
    product *= input[i * step];
    if (__builtin_fabs(product) > unit) product /= unit, ++units;
    if (product != 0 && __builtin_fabs(product) < 1 / unit) product *= unit, --units;
  }
  for (; units > 0; --units) product *= unit;
  for (; units < 0; ++units) product /= unit;
  return float(product);
}

// A partial product that leaves the normal floats makes the whole 0, infinite or NaN, and that line is done again.
void multiply(Lines lines, const float* input, float* output) {
  fold<Multiply>(lines, output, [=](auto at) { return Multiply::flushed(at.read(input)); });
  for (Size line = 0; line < lines.count; ++line) {
    if (output[line] != 0 && __builtin_fabsf(output[line]) < infinity) continue;
    output[line] = multiply_exactly(input + line * lines.stride, lines.length, lines.step);
  }
}

void reduce(Lines lines, Reduction reduction, const float* input, float* output) {
  const auto from_sums = [=](auto function) { RangedSums(lines, reduction, input, output).map(lines, function); };
  switch (reduction) {
    case Reduction::sum:
    case Reduction::l1:
      return from_sums([](Float sum, Float unit) { return sum * unit; });
    case Reduction::sum_square:
      return from_sums([](Float sum, Float unit) { return sum * (unit * unit) * (unit * unit); });
    case Reduction::product:
      return multiply(lines, input, output);
    case Reduction::max:
      return find_peaks(lines, 1, input, output);
    case Reduction::min:
      find_peaks(lines, -1, input, output);
      return map_lines(lines, output, [](Float x) { return -x; });
    case Reduction::mean:
      return from_sums([=](Float sum, Float unit) { return sum / float(lines.length) * unit; });
    case Reduction::l2:
      return from_sums([](Float sum, Float unit) { return sqrt(sum) * (unit * unit); });
    case Reduction::log_sum:
      return from_sums([](Float sum, Float unit) {
        const Mask overflows = sum * unit == infinity;
        return any(overflows) ? select(overflows, log(sum) + log(unit), log(sum * unit)) : log(sum * unit);
      });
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
  // The norm itself may be out of range, so both sides of the quotient keep the line's factor.
  float divisors[Lines::most];
  const RangedSums ranged(lines, norm, input, divisors, eps);
  ranged.map(lines, [=](Float sum, Float unit) {
    const Float divisor = max(norm == Reduction::l2 ? sqrt(sum) * unit : sum, eps / unit);
    return select(divisor == 0.0f, infinity, divisor);
  });
  if (!ranged.is_scaled)
    return for_each_place(lines, [&](auto at) { at.write(output, at.read(input) / at.of(divisors)); });
  for_each_place(lines, [&](auto at) { at.write(output, at.read(input) * at.of(ranged.factors) / at.of(divisors)); });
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

// The elements `distance` further along their lines, with zeros beyond the ends.
template <bool across, class Lanes>
ARMNN_INLINE Float neighbours(Lines lines, Place<across, Lanes> at, Size distance, const float* input) {
  const Size first = at.position + distance, end = first + (across ? 1 : int(at.lanes));
  if (first >= 0 && end <= lines.length) return load(input + at.offset + distance * lines.step, at.lanes);
  const Size start = larger(first, 0), count = smaller(end, lines.length) - start;
  if (across || count <= 0) return 0.0f;
  const Float inside = load(input + at.offset - at.position + start, int(count));
  const Float sources = lane_numbers() - float(start - first);
  return select(sources < 0.0f, 0.0f, permute(inside, truncate_to_int(max(sources, 0.0f))));
}

float respond_exactly(Lines lines, LocalResponse by, const float* line, Size position) {
  double squares = 0;
  for (Size i = larger(position - by.before, 0); i < smaller(position + by.after + 1, lines.length); ++i) {
    squares += double(line[i * lines.step]) * line[i * lines.step];
  }
  return float(line[position * lines.step] * doubles::pow(by.alpha * squares + by.bias, -by.beta));
}

// An element whose squares or power leave the range of float32 is computed again in float64.
void local_response(Lines lines, LocalResponse by, const float* input, float* output) {
  for_each_place(lines, [&]<bool across, class Lanes>(Place<across, Lanes> at) {
    Float squares = 0.0f;
    for (Size distance = -by.before; distance <= by.after; ++distance) {
      const Float x = neighbours(lines, at, distance, input);
      squares = squares + x * x;
    }
    const Float base = keep_lanes(fma(by.alpha, squares, by.bias), at.lanes, 1);
    const Float factor = by.beta == 0.5f ? 1.0f / sqrt(base) : by.beta == 1 ? 1.0f / base : pow(base, -by.beta);
    at.write(output, at.read(input) * factor);
    const Mask in_range = (float(least_mean_square) < base) & (__FLT_MIN__ <= factor) & (factor < infinity);
    if (!any(~in_range)) return;
    float is_done[width];
    store(is_done, select(in_range, 1.0f, 0.0f));
    for (int lane = 0; lane < at.lanes; ++lane) {
      const Size line = at.line + (across ? lane : 0), position = at.position + (across ? 0 : lane);
      if (!is_done[lane]) output[at.offset + lane] = respond_exactly(lines, by, input + line * lines.stride, position);
    }
  });
}

}  // namespace

template <>
const AlongAxisKernels& table() {
  static constexpr AlongAxisKernels kernels{reduce,       find_extreme,   softmax,
                                            lp_normalize, cumulative_sum, local_response};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
