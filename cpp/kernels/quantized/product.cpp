#include "kernels/quantized/product.hpp"

#include "kernels/quantized/narrowing.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

constexpr Size group_bytes = group * sizeof(Staged);

void stage_row(const std::byte* input, Size count, int flip, std::byte* staged) {
  const Bytes flips = repeated(flip);
  for_each_bytes(count, [=](Size i, auto bytes) { stage((Staged*)staged + i, load_bytes(input + i, bytes) ^ flips); });
}

void stage_rows(const std::byte* const* rows, Size count, int flip, std::byte* staged) {
  const Bytes flips = repeated(flip);
  const std::byte* inputs[group];
  for (int row = 0; row < group; ++row) inputs[row] = rows[row];
  for_each_bytes(count, [&](Size i, auto bytes) {
    Bytes loaded[group];
    ARMNN_UNROLL
    for (int row = 0; row < group; ++row) loaded[row] = load_bytes(inputs[row] + i, bytes) ^ flips;
    stage_interleaved((Staged*)staged + i * group, loaded);
  });
}

// A scaler turns a column of sums into steps of the output, for one vector of channels.
struct NoScaler {
  NoScaler() = default;
  NoScaler(const ChannelScales&, Size) {}
};

struct FixedPointScaler {
  FixedPoint multiplier;
  bool keeps_negatives;

  FixedPointScaler() = default;
  FixedPointScaler(const ChannelScales& scales, Size channel)
      : multiplier(load(scales.mantissas + channel), load(scales.shifts + channel)),
        keeps_negatives(scales.range.low < scales.range.offset) {}

  template <int Rows>
  ARMNN_INLINE void operator()(Int (&sums)[Rows]) const {
    if (keeps_negatives) {
      ARMNN_UNROLL
      for (Int& sum : sums) sum = multiplier.times<true>(sum);
    } else {
      ARMNN_UNROLL
      for (Int& sum : sums) sum = multiplier.times<false>(sum);
    }
  }
};

struct FloatScaler {
  Float factors;
  bool ties_away;

  FloatScaler() = default;
  FloatScaler(const ChannelScales& scales, Size channel)
      : factors(load(scales.factors + channel)), ties_away(scales.arithmetic == Arithmetic::ties_away) {}

  template <int Rows>
  ARMNN_INLINE void operator()(Int (&sums)[Rows]) const {
    // Floats of this size are whole numbers, so adding it rounds, and leaves the result in the low bits.
    const Float whole = 0x1.8p23f;
    ARMNN_UNROLL
    for (Int& sum : sums) {
      Float steps = at_most(at_least(to_float(sum) * factors, -512.0f), 512.0f);
      if (ties_away) steps = trunc(steps + with_sign_of(steps, 0x1.fffffep-2f));
      sum = bits(steps + whole) - bits(whole);
    }
  }
};

// One strip of columns, for all rows.
template <bool Depthwise, int Vectors, class Scaler>
struct Strip {
  static constexpr int tile_rows = Vectors == 1 ? 8 : register_count < 32 ? 4 : Vectors == 4 ? 6 : 8;

  const ByteProduct& product;
  const Size column;
  const int columns;
  const Narrowing narrowing;
  Scaler scalers[Vectors];

  __attribute__((flatten, noinline)) static void multiply(const ByteProduct& shared, Size column) {
    const ByteProduct product = shared;
    Strip strip{
        product, column, int(smaller(product.columns - column, Vectors * width)), Narrowing(product.scales.range), {}};
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) strip.scalers[v] = Scaler(product.scales, column + v * width);
    Size row = 0;
    for (; row + tile_rows <= product.rows; row += tile_rows) strip.tile<tile_rows>(row);
    if (row + tile_rows / 2 <= product.rows) strip.tile<tile_rows / 2>(row), row += tile_rows / 2;
    for (; row < product.rows; ++row) strip.tile<1>(row);
  }

  template <int Rows>
  ARMNN_INLINE void tile(Size first_row) const {
    const std::byte* inputs[Rows];
    Int sums[Vectors][Rows];
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      inputs[row] = product.staged + Depthwise * column * group_bytes + product.row_bytes[first_row + row];
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[v][row] = load(product.biases + column + v * width);
    }
    const std::int8_t* packed = product.weights + column * product.steps * group;
    const Size *step = product.step_bytes, *const end = step + product.steps;
    do {
      Groups weights[Vectors];
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v, packed += width * group) weights[v] = load_weights(packed);
      ARMNN_UNROLL
      for (int row = 0; row < Rows; ++row) {
        const Staged* input = (const Staged*)(inputs[row] + *step);
        ARMNN_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          const Groups values = Depthwise ? load_inputs(input + v * width * group) : broadcast_inputs(input);
          sums[v][row] = dot(sums[v][row], values, weights[v]);
        }
      }
    } while (++step != end);
    finish(sums, first_row, scalers);
  }

  template <int Rows>
  ARMNN_INLINE void finish(Int (&sums)[Vectors][Rows], Size first_row, const NoScaler*) const {
    std::int32_t* output = (std::int32_t*)product.output + first_row * product.output_stride + column;
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row, output += product.output_stride) {
      std::int32_t line[Vectors * width];
      const bool is_whole = columns == Vectors * width;
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) store((is_whole ? output : line) + v * width, sums[v][row]);
      if (!is_whole) __builtin_memcpy(output, line, columns * sizeof *line);
    }
  }

  template <int Rows>
  ARMNN_INLINE void finish(Int (&sums)[Vectors][Rows], Size first_row, const void*) const {
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) scalers[v](sums[v]);
    // A vector of bytes holds so many rows.
    constexpr int parts = 4 / Vectors, per_row = 4 / parts;
    std::int8_t* output = (std::int8_t*)product.output + first_row * product.output_stride + column;
    const bool is_contiguous =
        parts > 1 && Rows % parts == 0 && product.output_stride == byte_lanes / parts && columns == byte_lanes / parts;
    ARMNN_UNROLL
    for (int row = 0; row < Rows; row += parts, output += parts * product.output_stride) {
      const auto at = [&](int i) {
        return sums[smaller(i % per_row, Vectors - 1)][smaller(row + i / per_row, Rows - 1)];
      };
      const Bytes bytes = narrowing(at(0), at(1), at(2), at(3));
      if (is_contiguous) {
        store_bytes(output, bytes);
        continue;
      }
      ARMNN_UNROLL
      for (int part = 0; part < parts; ++part) {
        if (row + part < Rows) store_part<parts>(output + part * product.output_stride, bytes, part, columns);
      }
    }
  }
};

template <bool Depthwise>
constexpr int most_vectors = Depthwise || register_count < 32 ? 2 : 4;

template <bool Depthwise, class Scaler, int Vectors = most_vectors<Depthwise>>
void multiply_strips(const ByteProduct& product, Size column = 0) {
  for (; column + (Vectors - 1) * width < product.columns; column += Vectors * width) {
    Strip<Depthwise, Vectors, Scaler>::multiply(product, column);
  }
  if constexpr (Vectors > 1) multiply_strips<Depthwise, Scaler, Vectors - 1>(product, column);
}

template <bool Depthwise>
void multiply(const ByteProduct& product) {
  switch (product.scales.arithmetic) {
    case Arithmetic::none:
      return multiply_strips<Depthwise, NoScaler>(product);
    case Arithmetic::fixed_point:
      return multiply_strips<Depthwise, FixedPointScaler>(product);
    default:
      return multiply_strips<Depthwise, FloatScaler>(product);
  }
}

template <bool Depthwise>
constexpr ByteProductKernels::Method method{multiply<Depthwise>, most_vectors<Depthwise> * width,
                                            Strip<Depthwise, most_vectors<Depthwise>, NoScaler>::tile_rows};

}  // namespace

template <>
const ByteProductKernels& byte_table<ByteProductKernels, has_dot>() {
  static constexpr ByteProductKernels kernels{has_dot ? "dot" : "widening",
                                              width,
                                              group,
                                              sizeof(Staged),
                                              Staged(-1) < 0,
                                              stage_row,
                                              stage_rows,
                                              method<false>,
                                              method<true>};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
