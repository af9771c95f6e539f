#include "kernels/elementwise.hpp"

#include "kernels/activation_math.hpp"
#include "kernels/coding_math.hpp"
#include "kernels/double_activation.hpp"
#include "kernels/integer_math.hpp"
#include "simd/power.hpp"
#include "simd/registers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

using Operation = ElementOperation;
using Type = ElementType;
using Byte = std::uint8_t;

static_assert(repeated_elements % width == 0);

template <class T>
ARMNN_INLINE const T* at(const ElementRun& run, int operand, Size index) {
  return static_cast<const T*>(run.operands[operand].data) + index * run.operands[operand].step;
}

// The kernel of a formula on vectors.
template <class Result, class T, int Arity, class Formula>
ElementKernel on_vectors(Formula) {
  return [](const ElementRun& shared) {
    const ElementRun run = shared;  // a copy that no store can change
    for_each_vector(run.count, [&](Size i, auto lanes) {
      const auto operand = [&](int number) { return load(at<T>(run, number, i), lanes); };
      Result* output = static_cast<Result*>(run.output) + i;
      if constexpr (Arity == 1) store(output, Formula{}(operand(0)), lanes);
      if constexpr (Arity == 2) store(output, Formula{}(operand(0), operand(1)), lanes);
      if constexpr (Arity == 3) store(output, Formula{}(operand(0), operand(1), operand(2)), lanes);
    });
  };
}

template <class Result, class Formula, class... T>
ARMNN_INLINE void map_elements(Size count, Result* output, const T*... operands) {
  // An output is an operand's very memory or apart from it, so no element depends on another.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#pragma GCC unroll 1
#endif
  for (Size i = 0; i < count; ++i) output[i] = Result(Formula{}(operands[i]...));
}

// The kernel of a formula on single elements, which the compiler vectorises: integers give the same bits anyhow.
template <class Result, class A, class B = void, class C = void, class Formula>
ElementKernel on_elements(Formula) {
  return [](const ElementRun& run) {
    constexpr int arity = __is_same(B, void) ? 1 : __is_same(C, void) ? 2 : 3;
    const auto map = [run](Size i, Size count) {
      Result* output = static_cast<Result*>(run.output) + i;
      if constexpr (arity == 1) map_elements<Result, Formula>(count, output, at<A>(run, 0, i));
      if constexpr (arity == 2) map_elements<Result, Formula>(count, output, at<A>(run, 0, i), at<B>(run, 1, i));
      if constexpr (arity == 3) {
        map_elements<Result, Formula>(count, output, at<A>(run, 0, i), at<B>(run, 1, i), at<C>(run, 2, i));
      }
    };
    const Size count = run.count;
    Size i = 0;
    for (; i + repeated_elements <= count; i += repeated_elements) map(i, repeated_elements);
    // Unrolled or vectorised, this loop would take most of the code.
    for (; i < count; i = opaque(i + 1)) map(i, 1);
  };
}

ARMNN_INLINE Int truth(Mask mask) { return select(mask, Int(1), Int(0)); }

void activate_run(const ElementRun& run) {
  float* output = static_cast<float*>(run.output);
  const float* input = at<float>(run, 0, 0);
  if (run.operands[0].step == 1) return activate_span(run.options->activation, input, output, run.count);
  const Float result = activate(run.options->activation, load(input));
  for_each_vector(run.count, [&](Size i, auto lanes) { store(output + i, result, lanes); });
}

ElementKernel on_floats(Operation operation) {
  switch (operation) {
    case Operation::add:
      return on_vectors<float, float, 2>([](Float a, Float b) { return a + b; });
    case Operation::sub:
      return on_vectors<float, float, 2>([](Float a, Float b) { return a - b; });
    case Operation::mul:
      return on_vectors<float, float, 2>([](Float a, Float b) { return a * b; });
    case Operation::div:
      return on_vectors<float, float, 2>([](Float a, Float b) { return a / b; });
    case Operation::minimum:
      return on_vectors<float, float, 2>([](Float a, Float b) { return min(a, b); });
    case Operation::maximum:
      return on_vectors<float, float, 2>([](Float a, Float b) { return max(a, b); });
    case Operation::squared_difference:
      return on_vectors<float, float, 2>([](Float a, Float b) { return (a - b) * (a - b); });
    case Operation::power:
      return on_vectors<float, float, 2>([](Float a, Float b) { return pow(a, b); });
    case Operation::remainder:
      return on_vectors<float, float, 2>([](Float a, Float b) { return fmod(a, b); });
    case Operation::modulo:
      return on_vectors<float, float, 2>([](Float a, Float b) { return modulo(a, b); });
    case Operation::prelu:
      return on_vectors<float, float, 2>([](Float a, Float b) { return select(a < 0.0f, a * b, a); });
    case Operation::equal:
      return on_vectors<Byte, float, 2>([](Float a, Float b) { return truth(a == b); });
    case Operation::not_equal:
      return on_vectors<Byte, float, 2>([](Float a, Float b) { return truth(~(a == b)); });
    case Operation::less:
      return on_vectors<Byte, float, 2>([](Float a, Float b) { return truth(a < b); });
    case Operation::less_equal:
      return on_vectors<Byte, float, 2>([](Float a, Float b) { return truth(a <= b); });
    case Operation::multiply_add:
      return on_vectors<float, float, 3>([](Float a, Float b, Float c) { return fma(a, b, c); });
    case Operation::activate:
      return activate_run;
    default:
      return nullptr;
  }
}

void activate_doubles(const ElementRun& run) {
  const double* input = at<double>(run, 0, 0);
  double* output = static_cast<double*>(run.output);
  const Size count = run.count, computed = run.operands[0].step == 1 ? count : 1;
  doubles::with_formula(run.options->activation.function, run.options->a, run.options->b, [=](auto formula) {
    for (Size i = 0; i < computed; ++i) output[i] = formula(input[i]);
  });
  for (Size i = computed; i < count; ++i) output[i] = output[0];
}

ElementKernel on_doubles(Operation operation) {
  switch (operation) {
    case Operation::add:
      return on_elements<double, double, double>([](double a, double b) { return a + b; });
    case Operation::sub:
      return on_elements<double, double, double>([](double a, double b) { return a - b; });
    case Operation::mul:
      return on_elements<double, double, double>([](double a, double b) { return a * b; });
    case Operation::div:
      return on_elements<double, double, double>([](double a, double b) { return a / b; });
    case Operation::minimum:
      return on_elements<double, double, double>([](double a, double b) { return doubles::min(a, b); });
    case Operation::maximum:
      return on_elements<double, double, double>([](double a, double b) { return doubles::max(a, b); });
    case Operation::squared_difference:
      return on_elements<double, double, double>([](double a, double b) { return (a - b) * (a - b); });
    case Operation::power:
      return on_elements<double, double, double>([](double a, double b) { return doubles::pow(a, b); });
    case Operation::remainder:
      return on_elements<double, double, double>([](double a, double b) { return doubles::fmod(a, b); });
    case Operation::modulo:
      return on_elements<double, double, double>([](double a, double b) { return doubles::modulo(a, b); });
    case Operation::prelu:
      return on_elements<double, double, double>([](double a, double b) { return a < 0 ? a * b : a; });
    case Operation::equal:
      return on_elements<Byte, double, double>([](double a, double b) { return a == b; });
    case Operation::not_equal:
      return on_elements<Byte, double, double>([](double a, double b) { return a != b; });
    case Operation::less:
      return on_elements<Byte, double, double>([](double a, double b) { return a < b; });
    case Operation::less_equal:
      return on_elements<Byte, double, double>([](double a, double b) { return a <= b; });
    case Operation::multiply_add:
      return on_elements<double, double, double, double>(
          [](double a, double b, double c) { return __builtin_fma(a, b, c); });
    case Operation::activate:
      return activate_doubles;
    default:
      return nullptr;
  }
}

ElementKernel on_bools(Operation operation) {
  switch (operation) {
    case Operation::bitwise_and:
      return on_elements<Byte, Byte, Byte>([](Byte a, Byte b) { return (a != 0) & (b != 0); });
    case Operation::bitwise_or:
      return on_elements<Byte, Byte, Byte>([](Byte a, Byte b) { return (a | b) != 0; });
    case Operation::bitwise_xor:
    case Operation::not_equal:
      return on_elements<Byte, Byte, Byte>([](Byte a, Byte b) { return (a != 0) != (b != 0); });
    case Operation::equal:
      return on_elements<Byte, Byte, Byte>([](Byte a, Byte b) { return (a != 0) == (b != 0); });
    case Operation::less:
      return on_elements<Byte, Byte, Byte>([](Byte a, Byte b) { return (a == 0) & (b != 0); });
    case Operation::less_equal:
      return on_elements<Byte, Byte, Byte>([](Byte a, Byte b) { return (a == 0) | (b != 0); });
    default:
      return nullptr;
  }
}

template <class T>
ElementKernel on_integers(Operation operation) {
  using namespace integer;
  switch (operation) {
    case Operation::add:
      return on_elements<T, T, T>([](T a, T b) { return wrapping(a) + wrapping(b); });
    case Operation::sub:
      return on_elements<T, T, T>([](T a, T b) { return wrapping(a) - wrapping(b); });
    case Operation::mul:
      return on_elements<T, T, T>([](T a, T b) { return wrapping(a) * wrapping(b); });
    case Operation::div:
      return on_elements<T, T, T>([](T a, T b) { return divide(a, b); });
    case Operation::minimum:
      return on_elements<T, T, T>([](T a, T b) { return a < b ? a : b; });
    case Operation::maximum:
      return on_elements<T, T, T>([](T a, T b) { return a < b ? b : a; });
    case Operation::squared_difference:
      return on_elements<T, T, T>([](T a, T b) { return (wrapping(a) - wrapping(b)) * (wrapping(a) - wrapping(b)); });
    case Operation::power:
      return on_elements<T, T, T>([](T a, T b) { return power(a, b); });
    case Operation::remainder:
      return on_elements<T, T, T>([](T a, T b) { return remainder(a, b); });
    case Operation::modulo:
      return on_elements<T, T, T>([](T a, T b) { return integer::modulo(a, b); });
    case Operation::prelu:
      return on_elements<T, T, T>([](T a, T b) { return wrapping(a) * wrapping(is_negative(a) ? b : T(1)); });
    case Operation::bitwise_and:
      return on_elements<T, T, T>([](T a, T b) { return a & b; });
    case Operation::bitwise_or:
      return on_elements<T, T, T>([](T a, T b) { return a | b; });
    case Operation::bitwise_xor:
      return on_elements<T, T, T>([](T a, T b) { return a ^ b; });
    case Operation::shift_left:
      return on_elements<T, T, T>([](T a, T b) { return shift_left(a, b); });
    case Operation::shift_right:
      return on_elements<T, T, T>([](T a, T b) { return shift_right(a, b); });
    case Operation::equal:
      return on_elements<Byte, T, T>([](T a, T b) { return a == b; });
    case Operation::not_equal:
      return on_elements<Byte, T, T>([](T a, T b) { return a != b; });
    case Operation::less:
      return on_elements<Byte, T, T>([](T a, T b) { return a < b; });
    case Operation::less_equal:
      return on_elements<Byte, T, T>([](T a, T b) { return a <= b; });
    default:
      return nullptr;
  }
}

// Calls body(T{}) with the unsigned integer of that size.
template <class Body>
auto with_word(Size bytes, Body body) {
  if (bytes == 1) return body(Byte{});
  if (bytes == 2) return body(std::uint16_t{});
  if (bytes == 4) return body(std::uint32_t{});
  return body(std::uint64_t{});
}

// Calls body(T{}) with the C++ type of an integer type.
template <class Body>
ElementKernel with_integer(Type type, Body body) {
  if (type <= Type::bfloat16 || type == Type::float64) return nullptr;
  if (type == Type::int8) return body(std::int8_t{});
  if (type == Type::int16) return body(std::int16_t{});
  if (type == Type::int32) return body(std::int32_t{});
  if (type == Type::int64) return body(std::int64_t{});
  return with_word(type_bytes[int(type)], body);
}

ElementKernel cast_from_float(Type to) {
  if (to == Type::float64) return on_elements<double, float>([](float x) { return x; });
  if (to == Type::float16) return on_vectors<Half, float, 1>([](Float x) { return x; });
  if (to == Type::bfloat16) return on_vectors<BFloat16, float, 1>([](Float x) { return x; });
  if (to == Type::boolean) return on_vectors<Byte, float, 1>([](Float x) { return truth(~(x == 0.0f)); });
  return with_integer(to, []<class T>(T) {
    if constexpr (integer::highest<T> <= INT32_MAX) {
      return on_vectors<T, float, 1>(
          [](Float x) { return min(max(truncate_to_int(x), integer::lowest<T>), integer::highest<T>); });
    } else {
      return on_elements<T, float>([](float x) { return integer::from_float<T>(x); });
    }
  });
}

template <class Result, class Formula>
ARMNN_INLINE void map_vectors(const ElementRun& run, Formula formula) {
  Result* output = static_cast<Result*>(run.output);
  for_each_vector(run.count, [=](Size i, auto lanes) { store(output + i, formula(i, lanes), lanes); });
}

// Floats that round to fewer digits as the operands would.
ARMNN_INLINE Float load_floats(const double* from, int lanes) {
  float floats[width] = {};
  for (int lane = 0; lane < lanes; ++lane) floats[lane] = doubles::round_to_odd(from[lane]);
  return load(floats);
}
template <class Lanes>
ARMNN_INLINE Float load_floats(const float* from, Lanes lanes) {
  return load(from, lanes);
}

void round_doubles_to_halves(const ElementRun& run) {
  map_vectors<Half>(run, [&](Size i, auto lanes) { return load_floats(at<double>(run, 0, i), lanes); });
}

ElementKernel cast_from_double(Type to) {
  if (to == Type::float32) return on_elements<float, double>([](double x) { return x; });
  if (to == Type::float16) return round_doubles_to_halves;
  if (to == Type::boolean) return on_elements<Byte, double>([](double x) { return x != 0; });
  return with_integer(
      to, []<class T>(T) { return on_elements<T, double>([](double x) { return integer::from_float<T>(x); }); });
}

ElementKernel cast_from_bool(Type to) {
  const auto to_type = []<class T>(T) { return on_elements<T, Byte>([](Byte x) { return x != 0; }); };
  return to == Type::float32 ? to_type(float{}) : to == Type::float64 ? to_type(double{}) : with_integer(to, to_type);
}

template <class T>
ElementKernel cast_from_integer(Type to) {
  if (to == Type::float64) return on_elements<double, T>([](T x) { return x; });
  if (to == Type::float16 || to == Type::bfloat16) return nullptr;
  if (to == Type::boolean) return on_elements<Byte, T>([](T x) { return x != 0; });
  if (to != Type::float32) {
    return with_word(type_bytes[int(to)], []<class Word>(Word) { return on_elements<Word, T>([](T x) { return x; }); });
  }
  if constexpr (integer::highest<T> <= INT32_MAX) {
    return on_vectors<float, T, 1>([](Int x) { return to_float(x); });
  } else {
    return on_elements<float, T>([](T x) { return x; });
  }
}

ElementKernel cast(Type from, Type to) {
  if (from == Type::boolean) return cast_from_bool(to);
  if (from == to) {
    return with_word(type_bytes[int(to)],
                     []<class Word>(Word) { return on_elements<Word, Word>([](Word x) { return x; }); });
  }
  if (from == Type::float32) return cast_from_float(to);
  if (from == Type::float64) return cast_from_double(to);
  if (from == Type::float16 && to == Type::float32) return on_vectors<float, Half, 1>([](Float x) { return x; });
  if (from == Type::bfloat16 && to == Type::float32) return on_vectors<float, BFloat16, 1>([](Float x) { return x; });
  return with_integer(from, [to]<class T>(T) { return cast_from_integer<T>(to); });
}

void decode(const ElementRun& shared) {
  const ElementRun run = shared;
  const Coding coding = run.options->coding;
  map_vectors<float>(run, [=](Size i, auto lanes) {
    const Int code = load(at<Byte>(run, 0, i), lanes);
    if (coding.kind == CodeKind::floating) return codes::decode_float(coding, code);
    return coding.kind == CodeKind::power ? codes::decode_power(code) : codes::decode_integer(coding, code);
  });
}

template <class T>
void encode(const ElementRun& shared) {
  const ElementRun run = shared;
  const Coding coding = run.options->coding;
  map_vectors<Byte>(run, [=](Size i, auto lanes) {
    if constexpr (__is_same(T, Byte)) {
      return load(at<T>(run, 0, i), lanes) & ((1 << coding.bits) - 1);
    } else {
      const Float x = load_floats(at<T>(run, 0, i), lanes);
      if (coding.kind == CodeKind::floating) return codes::encode_float(coding, x);
      return coding.kind == CodeKind::power ? codes::encode_power(coding, x) : codes::encode_integer(coding, x);
    }
  });
}

ElementKernel find(Operation operation, Type operands, Type result) {
  if (operation == Operation::decode) return operands == Type::uint8 && result == Type::float32 ? decode : nullptr;
  if (operation == Operation::encode) {
    if (result != Type::uint8) return nullptr;
    if (operands == Type::uint8) return encode<Byte>;
    if (operands == Type::float32) return encode<float>;
    return operands == Type::float64 ? encode<double> : nullptr;
  }
  if (operation == Operation::cast) return cast(operands, result);
  const bool compares = Operation::equal <= operation && operation <= Operation::less_equal;
  if (result != (compares ? Type::boolean : operands)) return nullptr;
  if (operation == Operation::where) {
    return with_word(type_bytes[int(result)], []<class Word>(Word) {
      return on_elements<Word, Byte, Word, Word>(
          [](Byte condition, Word yes, Word no) { return condition ? yes : no; });
    });
  }
  if (operands == Type::float32) return on_floats(operation);
  if (operands == Type::float64) return on_doubles(operation);
  if (operands == Type::boolean) return on_bools(operation);
  if (operands == Type::uint8) return on_integers<Byte>(operation);
  if (operands == Type::int32) return on_integers<std::int32_t>(operation);
  if (operands == Type::int64) return on_integers<std::int64_t>(operation);
  return operands == Type::uint64 ? on_integers<std::uint64_t>(operation) : nullptr;
}

// Each element's last store runs on into the place of the next, which overwrites it.
template <class Word, int StoreBytes>
void repeat_words(const void* input, Size count, Size times, void* output) {
  typedef Word Copies __attribute__((vector_size(StoreBytes)));
  static_assert(StoreBytes <= repeat_overshoot_bytes);
  Word* to = static_cast<Word*>(output);
  for (Size i = 0; i < count; ++i, to += times) {
    const Copies copies = Copies{} + static_cast<const Word*>(input)[i];
    Size done = 0;
    do {
      __builtin_memcpy(to + done, &copies, StoreBytes);
    } while ((done += StoreBytes / sizeof(Word)) < times);
  }
}

void repeat(const void* input, Size bytes, Size count, Size times, void* output) {
  with_word(bytes, [&]<class Word>(Word) {
    if (times * bytes <= 16) return repeat_words<Word, 16>(input, count, times, output);
    if (times * bytes <= 32) return repeat_words<Word, (width > 4 ? 32 : 16)>(input, count, times, output);
    repeat_words<Word, larger(4 * width, 16)>(input, count, times, output);
  });
}

}  // namespace

template <>
const ElementwiseKernels& table() {
  static constexpr ElementwiseKernels kernels{find, repeat};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
