#include "operators/reductions/plain.hpp"

#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "operators/core/shared_out.hpp"

namespace armnn_py {
namespace {

// So many neighbouring lines are walked together, so that memory is read in order.
constexpr Size most_lines = 64;

template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

// Calls make(zero of the type).
template <class Make>
OperatorPointer for_integer(ElementType type, const Make& make) {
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
OperatorPointer for_number(ElementType type, const Make& make) {
  return type == ElementType::float64 ? make(double()) : for_integer(type, make);
}

// An operator that calls walk(input, output, count) for each `count` neighbouring lines. They have `outputs` each.
template <class T, class Output, class Walk>
OperatorPointer by_lines(const Target& target, AxisView view, Size outputs, Walk walk) {
  const Size lines = product({view.outer, view.inner}), blocks = ceil_div(view.inner, most_lines);
  require(lines > 0, "the output is empty");
  const auto body = [=](const Call& call, Size first, Size end) {
    for (Size block = first; block < end; ++block) {
      const Size before = block / blocks * view.inner, line = block % blocks * most_lines;
      const Stored<T>* input = call.input<Stored<T>>(0) + before * view.length + line;
      Output* output = call.output<Output>(0) + before * outputs + line;
      // With a constant count, the compiler keeps a row's state in registers.
      if (view.inner == 1) {
        walk(input, output, std::integral_constant<Size, 1>());
      } else {
        walk(input, output, std::min(most_lines, view.inner - line));
      }
    }
  };
  return shared_out(target, "plain", {product({lines, view.length, sizeof(T)})},
                    product({lines, outputs, sizeof(Output)}), view.outer * blocks,
                    view.length * std::min(view.inner, most_lines), 0.25, body);
}

// The state of a line goes through step(state, value, index), and finish(state) is its result.
template <class T, class State, class Step, class Finish>
OperatorPointer folding(const Target& target, AxisView view, State start, Step step, Finish finish) {
  using Output = decltype(finish(start));
  return by_lines<T, Output>(target, view, 1, [=](const Stored<T>* input, Output* output, auto count) {
    const Size stride = std::is_integral_v<decltype(count)> ? view.inner : 1;
    State states[most_lines];
    std::fill_n(states, Size(count), start);
    for (Size i = 0; i < view.length; ++i) {
      for (Size line = 0; line < count; ++line) states[line] = step(states[line], T(input[i * stride + line]), i);
    }
    std::transform(states, states + count, output, finish);
  });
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
  Wide root() const {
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

OperatorPointer reduce_doubles(const Target& target, AxisView view, Reduction reduction) {
  const auto fold = [&](double start, auto combine) {
    const auto step = [=](double state, double x, Size) { return combine(state, x); };
    return folding<double>(target, view, start, step, [](double state) { return state; });
  };
  const auto sum = [&](auto term) {
    const auto step = [=](CompensatedSum total, double x, Size) { return total.plus(term(x)); };
    return folding<double>(target, view, CompensatedSum(), step, [=](CompensatedSum total) {
      const double value = total.value();
      return reduction == Reduction::mean ? value / double(view.length)
             : reduction == Reduction::l2 ? std::sqrt(value)
                                          : value;
    });
  };
  switch (reduction) {
    case Reduction::sum:
    case Reduction::mean:
      return sum([](double x) { return x; });
    case Reduction::l1:
      return sum([](double x) { return std::abs(x); });
    case Reduction::l2:
    case Reduction::sum_square:
      return sum([](double x) { return x * x; });
    case Reduction::product:
      return fold(1, std::multiplies<double>());
    case Reduction::min:
      return fold(HUGE_VAL, [](double a, double b) { return least(a, b); });
    case Reduction::max:
      return fold(-HUGE_VAL, [](double a, double b) { return -least(-a, -b); });
    default:
      throw InvalidArgument("there is no kernel for the reduction");
  }
}

}  // namespace

OperatorPointer make_operator(const Target& target, const PlainReduceSpec& spec) {
  if (spec.type == ElementType::float64) return reduce_doubles(target, spec.view, spec.reduction);
  return for_integer(spec.type, [&]<class T>(T) -> OperatorPointer {
    using Limits = std::numeric_limits<T>;
    using Wrapping = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    __extension__ using Exact = __int128;
    const auto fold = [&]<class State>(State start, auto combine, auto finish) {
      const auto step = [=](State state, T x, Size) { return State(combine(state, x)); };
      return folding<T>(target, spec.view, start, step, [=](State state) { return T(finish(state)); });
    };
    const auto sum = [&](auto term) {
      return fold(Wrapping(0), [=](Wrapping total, T x) { return total + term(x); }, std::identity());
    };
    switch (spec.reduction) {
      case Reduction::sum:
        return sum([](T x) { return Wrapping(x); });
      case Reduction::l1:
        return sum([](T x) { return x > T(0) ? Wrapping(x) : -Wrapping(x); });
      case Reduction::sum_square:
        return sum([](T x) { return Wrapping(x) * Wrapping(x); });
      case Reduction::l2:
        return fold(
            SquareSum(),
            [](SquareSum total, T x) { return total.plus(x > T(0) ? std::uint64_t(x) : -std::uint64_t(x)); },
            [](SquareSum total) { return total.root(); });
      case Reduction::product:
        return fold(Wrapping(1), std::multiplies<Wrapping>(), std::identity());
      case Reduction::min:
        return fold(Limits::max(), [](T a, T b) { return b < a ? b : a; }, std::identity());
      case Reduction::max:
        return fold(Limits::min(), [](T a, T b) { return b > a ? b : a; }, std::identity());
      case Reduction::mean:
        require(spec.view.length > 0, "the mean of no integers has no value");
        return fold(Exact(0), std::plus<Exact>(), [count = spec.view.length](Exact total) { return total / count; });
      default:
        throw InvalidArgument("there is no kernel for the reduction");
    }
  });
}

OperatorPointer make_operator(const Target& target, const PlainFindExtremeSpec& spec) {
  return for_number(spec.type, [&]<class T>(T) {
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
    return folding<T>(target, spec.view, Found{}, step, [](Found best) { return std::int64_t(best.index); });
  });
}

OperatorPointer make_operator(const Target& target, const PlainAccumulateSpec& spec) {
  return for_number(spec.type, [&]<class T>(T) {
    using Total = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
    return by_lines<T, T>(target, spec.view, spec.view.length, [spec](const Stored<T>* input, T* output, auto count) {
      Total totals[most_lines];
      std::fill_n(totals, Size(count), Total(spec.multiplies));
      for (Size i = 0; i < spec.view.length; ++i) {
        const Size start = (spec.reverse ? spec.view.length - 1 - i : i) * spec.view.inner;
        for (Size line = 0; line < count; ++line) {
          const Total before = totals[line], x = Total(input[start + line]);
          totals[line] = spec.multiplies ? before * x : before + x;
          output[start + line] = T(spec.exclusive ? before : totals[line]);
        }
      }
    });
  });
}

}  // namespace armnn_py
