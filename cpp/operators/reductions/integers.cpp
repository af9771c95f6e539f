#include "operators/reductions/integers.hpp"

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
  return shared_out(target, "integers", {product({lines, view.length, sizeof(T)})},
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

}  // namespace

OperatorPointer make_operator(const Target& target, const ReduceIntegersSpec& spec) {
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

OperatorPointer make_operator(const Target& target, const FindIntegerExtremeSpec& spec) {
  return for_integer(spec.type, [&]<class T>(T) {
    struct Found {
      T value;
      Size index;
    };
    const auto step = [largest = spec.largest, last = spec.last](Found best, T x, Size index) {
      const bool is_better = x == best.value ? last : (x > best.value) == largest;
      return is_better ? Found{x, index} : best;
    };
    const Found start{spec.largest ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max(), 0};
    return folding<T>(target, spec.view, start, step, [](Found best) { return std::int64_t(best.index); });
  });
}

OperatorPointer make_operator(const Target& target, const CumulativeIntegerSumSpec& spec) {
  return for_integer(spec.type, [&]<class T>(T) {
    return by_lines<T, T>(target, spec.view, spec.view.length, [spec](const Stored<T>* input, T* output, auto count) {
      std::uint64_t totals[most_lines];
      std::fill_n(totals, Size(count), 0);
      for (Size i = 0; i < spec.view.length; ++i) {
        const Size start = (spec.reverse ? spec.view.length - 1 - i : i) * spec.view.inner;
        for (Size line = 0; line < count; ++line) {
          const std::uint64_t before = std::exchange(totals[line], totals[line] + std::uint64_t(input[start + line]));
          output[start + line] = T(spec.exclusive ? before : totals[line]);
        }
      }
    });
  });
}

}  // namespace armnn_py
