#include "operators/reductions/plain.hpp"

#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "operators/core/by_number_type.hpp"
#include "operators/core/shared_out.hpp"

namespace armnn_py {
namespace {

// So many neighbouring lines are walked together, so that memory is read in order.
constexpr Size most_lines = 64;

template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

// Calls make(zero of the type).
template <class Make>
auto for_integer(ElementType type, const Make& make) {
  using enum ElementType;
  if (type == int8) return make(std::int8_t());
  if (type == uint8) return make(std::uint8_t());
  if (type == int16) return make(std::int16_t());
  if (type == uint16) return make(std::uint16_t());
  if (type == int32) return make(std::int32_t());
  if (type == uint32) return make(std::uint32_t());
  if (type == int64) return make(std::int64_t());
  if (type == uint64) return make(std::uint64_t());
  require(type == boolean, "there is no kernel for the data type");
  return make(bool());
}

template <class Make>
auto for_number(ElementType type, const Make& make) {
  return type == ElementType::float64 ? make(double()) : for_integer(type, make);
}

// Takes `count` neighbouring lines. Only these functions depend on the type.
template <class Spec>
using Walk = void (*)(const Spec&, const void* input, void* output, Size count);

// Each line has `outputs` results of `result_bytes`.
template <class Spec>
OperatorPointer by_lines(const Target& target, const Spec& spec, Walk<Spec> walk, Size outputs, Size result_bytes) {
  const AxisView view = spec.view;
  const Size lines = product({view.outer, view.inner}), blocks = ceil_div(view.inner, most_lines);
  const Size bytes = bytes_of(spec.type);
  require(lines > 0, "the output is empty");
  const auto body = [=](const Call& call, Size first, Size end) {
    for (Size block = first; block < end; ++block) {
      const Size before = block / blocks * view.inner, line = block % blocks * most_lines;
      walk(spec, call.inputs[0] + (before * view.length + line) * bytes,
           call.outputs[0] + (before * outputs + line) * result_bytes, std::min(most_lines, view.inner - line));
    }
  };
  return shared_out(target, "plain", {product({lines, view.length, bytes})}, product({lines, outputs, result_bytes}),
                    view.outer * blocks, view.length * std::min(view.inner, most_lines), 0.25, body);
}

// The state of a line goes through step(state, value, index), and finish(state) is its result.
template <class T, class State, class Step, class Finish>
ARMNN_INLINE void fold(AxisView view, const void* lines, void* results, Size count, State start, Step step,
                       Finish finish) {
  const auto* const input = static_cast<const Stored<T>*>(lines);
  State states[most_lines];
  if (view.inner == 1) {
    // The compiler keeps this state in registers.
    for (Size i = 0; i < view.length; ++i) start = step(start, T(input[i]), i);
    states[0] = start;
  } else {
    std::fill_n(states, count, start);
    for (Size i = 0; i < view.length; ++i) {
      for (Size line = 0; line < count; ++line) states[line] = step(states[line], T(input[i * view.inner + line]), i);
    }
  }
  std::transform(states, states + count, static_cast<decltype(finish(start))*>(results), finish);
}

// The exact sum of the squares of 64-bit integers.
struct SquareSum {
  __extension__ using Wide = unsigned __int128;
  Wide low = 0;
  std::uint64_t high = 0;

  SquareSum plus(std::uint64_t magnitude) const {
    const Wide total = low + Wide(magnitude) * magnitude;
    return {total, high + (total < low)};
  }

  // Rounded down. It takes two bits of the sum for each of its own.
  __attribute__((noinline)) Wide root() const {
    if (high == 0 && low >> 52 == 0) return std::uint64_t(std::sqrt(double(std::uint64_t(low))));
    Wide result = 0, rest = 0;
    for (int bit = 190; bit >= 0; bit -= 2) {
      rest = rest << 2 | ((bit >= 128 ? high >> (bit - 128) : low >> bit) & 3);
      const Wide trial = result << 2 | 1;
      result = result << 1 | (rest >= trial);
      if (rest >= trial) rest -= trial;
    }
    return result;
  }
};

// A sum of doubles that gathers its rounding errors, so that they do not grow with the length.
struct CompensatedSum {
  double sum = 0, error = 0;

  CompensatedSum plus(double x) const {
    const double total = sum + x, part = total - sum;
    return {total, error + ((sum - (total - part)) + (x - part))};
  }
  double value() const { return std::isfinite(error) ? sum + error : sum; }
};

// NaN propagates, and -0 is below +0.
double least(double a, double b) { return a < b || a != a || (a == b && std::signbit(a)) ? a : b; }

template <Reduction Kind>
void reduce_doubles(const PlainReduceSpec& spec, const void* input, void* output, Size count) {
  using enum Reduction;
  if constexpr (Kind == product || Kind == min || Kind == max) {
    const auto step = [](double a, double x, Size) {
      return Kind == product ? a * x : Kind == min ? least(a, x) : -least(-a, -x);
    };
    const double start = Kind == product ? 1 : Kind == min ? HUGE_VAL : -HUGE_VAL;
    fold<double>(spec.view, input, output, count, start, step, [](double a) { return a; });
  } else {
    const auto step = [](CompensatedSum total, double x, Size) {
      return total.plus(Kind == l1 ? std::abs(x) : Kind == sum_square ? x * x : x);
    };
    fold<double>(spec.view, input, output, count, CompensatedSum(), step, [&](CompensatedSum total) {
      const double value = total.value();
      return spec.reduction == mean ? value / double(spec.view.length)
             : spec.reduction == l2 ? std::sqrt(value)
                                    : value;
    });
  }
}

template <class T, Reduction Kind>
void reduce_integers(const PlainReduceSpec& spec, const void* input, void* output, Size count) {
  using enum Reduction;
  using Wrapping = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  __extension__ using Exact = __int128;
  const auto with = [&]<class State>(State start, auto combine, auto finish) {
    const auto step = [=](State state, T x, Size) { return State(combine(state, x)); };
    fold<T>(spec.view, input, output, count, start, step, [=](State state) { return T(finish(state)); });
  };
  const auto add = [&](auto term) {
    with(Wrapping(0), [=](Wrapping total, T x) { return total + term(x); }, std::identity());
  };
  if constexpr (Kind == sum) add([](T x) { return Wrapping(x); });
  if constexpr (Kind == l1) add([](T x) { return x > T(0) ? Wrapping(x) : -Wrapping(x); });
  if constexpr (Kind == sum_square) add([](T x) { return Wrapping(x) * Wrapping(x); });
  if constexpr (Kind == product) with(Wrapping(1), std::multiplies<Wrapping>(), std::identity());
  if constexpr (Kind == min)
    with(std::numeric_limits<T>::max(), [](T a, T b) { return b < a ? b : a; }, std::identity());
  if constexpr (Kind == max)
    with(std::numeric_limits<T>::min(), [](T a, T b) { return b > a ? b : a; }, std::identity());
  if constexpr (Kind == mean) with(Exact(0), std::plus<Exact>(), [&](Exact total) { return total / spec.view.length; });
  if constexpr (Kind == l2) {
    const auto square = [](SquareSum total, T x) {
      return total.plus(x > T(0) ? std::uint64_t(x) : -std::uint64_t(x));
    };
    with(SquareSum(), square, [](SquareSum total) { return total.root(); });
  }
}

Walk<PlainReduceSpec> reducer_of_doubles(Reduction reduction) {
  using enum Reduction;
  if (reduction == sum || reduction == mean) return reduce_doubles<sum>;
  if (reduction == sum_square || reduction == l2) return reduce_doubles<sum_square>;
  if (reduction == l1) return reduce_doubles<l1>;
  if (reduction == product) return reduce_doubles<product>;
  if (reduction == min) return reduce_doubles<min>;
  return reduction == max ? reduce_doubles<max> : nullptr;
}

template <class T>
Walk<PlainReduceSpec> reducer_of(Reduction reduction) {
  using enum Reduction;
  if (reduction == sum) return reduce_integers<Unsigned<T>, sum>;
  if (reduction == sum_square) return reduce_integers<Unsigned<T>, sum_square>;
  if (reduction == product) return reduce_integers<Unsigned<T>, product>;
  if (reduction == l1) return reduce_integers<T, (std::is_signed_v<T> ? l1 : sum)>;
  if (reduction == l2) return reduce_integers<T, l2>;
  if (reduction == mean) return reduce_integers<T, mean>;
  if (reduction == min) return reduce_integers<T, min>;
  return reduction == max ? reduce_integers<T, max> : nullptr;
}

template <class T>
void find_extreme(const PlainFindExtremeSpec& spec, const void* input, void* output, Size count) {
  struct Found {
    T value;
    Size index;
  };
  const auto step = [largest = spec.largest, last = spec.last](Found best, T x, Size index) {
    const bool is_nan = x != x, was_nan = best.value != best.value;
    const bool is_tie = x == best.value || (is_nan && was_nan);
    const bool is_better = index == 0 || (is_tie ? last : is_nan || (largest ? x > best.value : x < best.value));
    return is_better ? Found{x, index} : best;
  };
  fold<T>(spec.view, input, output, count, Found{}, step, [](Found best) { return std::int64_t(best.index); });
}

template <class T>
void accumulate(const PlainAccumulateSpec& shared, const void* input, void* output, Size count) {
  using Total = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  const PlainAccumulateSpec spec = shared;  // a copy that no store can change
  const auto step = [&](Total& total, Size i, Size line) {
    const Size place = (spec.reverse ? spec.view.length - 1 - i : i) * spec.view.inner + line;
    const Total before = total, x = Total(static_cast<const Stored<T>*>(input)[place]);
    total = spec.multiplies ? before * x : before + x;
    static_cast<T*>(output)[place] = T(spec.exclusive ? before : total);
  };
  if (count == 1) {
    Total total = spec.multiplies;
    for (Size i = 0; i < spec.view.length; ++i) step(total, i, 0);
    return;
  }
  Total totals[most_lines];
  std::fill_n(totals, count, Total(spec.multiplies));
  for (Size i = 0; i < spec.view.length; ++i) {
    for (Size line = 0; line < count; ++line) step(totals[line], i, line);
  }
}

}  // namespace

OperatorPointer make_operator(const Target& target, const PlainReduceSpec& spec) {
  const bool is_float = spec.type == ElementType::float64;
  const auto walk = is_float ? reducer_of_doubles(spec.reduction)
                             : for_integer(spec.type, [&]<class T>(T) { return reducer_of<T>(spec.reduction); });
  require(walk != nullptr, "there is no kernel for the reduction");
  require(is_float || spec.reduction != Reduction::mean || spec.view.length > 0,
          "the mean of no integers has no value");
  return by_lines(target, spec, walk, 1, bytes_of(spec.type));
}

OperatorPointer make_operator(const Target& target, const PlainFindExtremeSpec& spec) {
  const auto walk = for_number(spec.type, []<class T>(T) { return find_extreme<T>; });
  return by_lines(target, spec, walk, 1, sizeof(std::int64_t));
}

OperatorPointer make_operator(const Target& target, const PlainAccumulateSpec& spec) {
  const auto walk = for_number(spec.type, []<class T>(T) { return accumulate<Unsigned<T>>; });
  return by_lines(target, spec, walk, spec.view.length, bytes_of(spec.type));
}

}  // namespace armnn_py
