#include "operators/elementwise/words.hpp"

#include <cmath>

#include "operators/core/fixed_point.hpp"
#include "operators/core/table_limit.hpp"

namespace armnn_py {
namespace {

// The factors and nudges of WordScales, for so many sums in a row.
struct WordTables {
  std::vector<double> factors, nudges;

  WordTables(const Rescaling& rescaling, Size count) : factors(count), nudges(count) {
    for (Size i = 0; i < count; ++i) {
      const Size channel = i % rescaling.channels();
      if (!rescaling.is_fixed_point()) {
        // Any sum but 0 saturates with this factor already.
        factors[i] = std::min(rescaling.factors[channel], 0x1p17);
        continue;
      }
      const fixed_point::Multiplier factor{rescaling.mantissas[channel], rescaling.exponents[channel]};
      const bool is_short = rescaling.arithmetic == Arithmetic::short_fixed_point;
      factors[i] = std::ldexp(double(is_short ? factor.short_mantissa() << 16 : factor.mantissa), factor.exponent - 31);
      nudges[i] = is_short || factor.exponent >= 0 ? 0 : std::ldexp(0.5, factor.exponent);
    }
  }
};

template <class Index, class Entry>
void look_up(const Call& call, Size first, Size end) {
  const Index* input = call.input<Index>(0);
  const Entry* table = call.input<Entry>(1);
  Entry* output = call.output<Entry>(0);
  for (Size i = first; i < end; ++i) output[i] = table[input[i]];
}

template <class Index>
auto look_up_for(int entry_bytes) {
  require(entry_bytes == 1 || entry_bytes == 2 || entry_bytes == 4, "an entry has 1, 2 or 4 bytes");
  if (entry_bytes == 1) return look_up<Index, std::uint8_t>;
  return entry_bytes == 2 ? look_up<Index, std::uint16_t> : look_up<Index, std::uint32_t>;
}

void check(WordFactor factor) {
  require(factor.left_shift >= 0 && factor.left_shift <= 16 && factor.right_shift >= 1 && factor.right_shift <= 31,
          "a shift is out of range");
}

Size quotient(Size a, Size b, fixed_point::Multiplier to_output) {
  using namespace fixed_point;
  if (b == 0) return a << 17;
  if (b < 0) a = -a, b = -b;
  const int length = bit_count(b), headroom = 31 - bit_count(a < 0 ? ~a : a);
  to_output.exponent = std::clamp(to_output.exponent + 1 - length - headroom, -62, 31);
  return to_output.times(high_product(a << headroom, inverse(b << (32 - length) >> 1)));
}

}  // namespace

OperatorPointer make_operator(const Target& target, const SplitWordsSpec& spec) {
  const WordKernels* kernels = &byte_kernels_for<WordKernels>(target);
  const auto body = [=](const Call& call, Size first, Size end) {
    kernels->split(call.input<std::int16_t>(0) + first, call.output<std::int8_t>(0) + first,
                   call.output<std::uint8_t>(1) + first, end - first);
  };
  const auto result = shared_out(target, "split", {product({spec.count, 2})}, spec.count, spec.count, 1, 0.25, body);
  result->output_bytes.push_back(spec.count);
  return result;
}

OperatorPointer make_operator(const Target& target, RescaleWordsSpec spec) {
  const Size channels = table_size(spec.channels), count = product({spec.rows, channels});
  const int parts = spec.parts;
  require(parts >= 0 && parts <= 2, "the sums have 0 to 2 parts");
  require(channels > 0 && (spec.rescaling.channels() == 1 || spec.rescaling.channels() == channels),
          "the rescaling does not suit the sums");
  spec.rescaling.divide_by(spec.divisor);
  const WordKernels* kernels = &byte_kernels_for<WordKernels>(target);
  // Short rows are joined, to fill the vectors.
  static constexpr Size most_joined = 512;
  const Size joined = std::clamp<Size>(spec.rows, 1, std::max<Size>(most_joined / channels, 1)) * channels;
  auto body = [=, tables = WordTables(spec.rescaling, joined), arithmetic = spec.rescaling.arithmetic,
               range = spec.rescaling.range](const Call& call, Size first, Size end) {
    double repeated[most_joined];
    const double* biases = call.input<double>(0);
    if (joined > channels) {
      for (Size i = 0; i < joined; ++i) repeated[i] = i < channels ? biases[i] : repeated[i - channels];
      biases = repeated;
    }
    for (Size start = first * channels; start < end * channels; start += joined) {
      WordSums sums{nullptr, {}, parts, biases, std::min(joined, end * channels - start)};
      if (parts == 0) sums.whole = call.input<double>(1) + start;
      for (int part = 0; part < parts; ++part) sums.parts[part] = call.input<std::int32_t>(1 + part) + start;
      kernels->rescale(sums, {arithmetic, tables.factors.data(), tables.nudges.data(), range},
                       call.output<std::int16_t>(0) + start);
    }
  };
  std::vector<Size> input_bytes(1 + std::max(parts, 1), product({count, parts ? 4 : 8}));
  input_bytes[0] = product({channels, 8});
  return shared_out(target, "rescale_int16", input_bytes, product({count, 2}), spec.rows, channels, 1, std::move(body));
}

OperatorPointer make_operator(const Target& target, const LookUpWordsSpec& spec) {
  require(spec.input_bytes == 1 || spec.input_bytes == 2, "an index has 1 or 2 bytes");
  const auto body = (spec.input_bytes == 1 ? look_up_for<std::uint8_t> : look_up_for<std::uint16_t>)(spec.entry_bytes);
  return shared_out(target, "table",
                    {product({spec.count, spec.input_bytes}), Size(spec.entry_bytes) << 8 * spec.input_bytes},
                    product({spec.count, spec.entry_bytes}), spec.count, 1, 1.5, body);
}

OperatorPointer make_operator(const Target& target, const CombineWordsSpec& spec) {
  check(spec.to_output);
  if (spec.terms) check(spec.terms->left), check(spec.terms->right);
  const WordKernels* kernels = &byte_kernels_for<WordKernels>(target);
  const auto body = [=](const Call&, const WordPairs& pairs) {
    kernels->combine(spec.terms ? &*spec.terms : nullptr, spec.to_output, spec.range, pairs);
  };
  return pairwise<std::int16_t, std::int16_t>(target, "int16", spec.broadcast, 1.5, body);
}

OperatorPointer make_operator(const Target& target, const DivideWordsSpec& spec) {
  require(spec.rescaling.arithmetic == Arithmetic::fixed_point, "the rescaling is not in fixed point");
  require(spec.left_offset == std::int16_t(spec.left_offset) && spec.right_offset == std::int16_t(spec.right_offset),
          "an offset is out of range");
  const fixed_point::Multiplier to_output{spec.rescaling.mantissas[0], spec.rescaling.exponents[0]};
  const auto body = [=, range = spec.rescaling.range](const Call&, const WordPairs& pairs) {
    for (Size i = 0; i < pairs.count; ++i) {
      const Size steps = quotient(pairs.left[i * pairs.left_step] - spec.left_offset,
                                  pairs.right[i * pairs.right_step] - spec.right_offset, to_output);
      pairs.output[i] = std::int16_t(std::min<Size>(std::max<Size>(steps + range.offset, range.low), range.high));
    }
  };
  return pairwise<std::int16_t, std::int16_t>(target, "fixed_point", spec.broadcast, 20, body);
}

}  // namespace armnn_py
