#include "kernels/quantized/product.hpp"

#include "kernels/quantized/scalers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

constexpr Size group_bytes = group * sizeof(Staged);

// Goes from left to right, since each run may write past its end.
template <int Rows>
void stage_line(const ByteLine& line, const std::byte* const* rows, std::byte* destination) {
  const Bytes flips = repeated(line.flip), padding = repeated(line.padding ^ line.flip);
  Staged* staged = (Staged*)destination;
  const auto stage_run = [&](Size count, auto value) {
    for_each_bytes(count, [&](Size i, auto bytes) {
      Bytes values[Rows];
      ARMNN_UNROLL
      for (int row = 0; row < Rows; ++row) values[row] = value(row, i, bytes);
      if constexpr (Rows == 1) {
        stage(staged + i, values[0]);
      } else {
        stage_interleaved(staged + i * Rows, values);
      }
    });
    staged += count * Rows;
  };
  for (const ByteLine::Run *run = line.runs, *end = run + line.run_count; run != end; ++run) {
    if (run->start == ByteLine::outside) {
      stage_run(run->count, [&](int, Size, int) { return padding; });
      continue;
    }
    const std::byte* inputs[Rows];
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) inputs[row] = rows[row] + run->start;
    stage_run(run->count, [&](int row, Size i, auto bytes) { return load_bytes(inputs[row] + i, bytes) ^ flips; });
  }
}

// One strip of columns, for all rows.
template <bool Depthwise, int Vectors, class Scaler>
struct Strip {
  static constexpr int tile_rows = Vectors == 4 || (Vectors == 2 && register_count < 32) ? 6 : 8;

  const ByteProduct& product;
  const Size column;
  const int columns;
  const Narrowing narrowing;
  Scaler scalers[Vectors];

  __attribute__((flatten, noinline)) static void multiply(const ByteProduct& shared, Size column) {
    // A copy, which the stores of bytes cannot be taken to change.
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
          sums[v][row] = Depthwise ? dot(sums[v][row], load_inputs(input + v * width * group), weights[v])
                                   : dot(sums[v][row], broadcast_inputs(input), weights[v]);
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
    case Arithmetic::float64:
      // Only dense layers have it.
      if constexpr (!Depthwise) multiply_strips<Depthwise, DoubleScaler>(product);
      return;
    default:
      return multiply_strips<Depthwise, FloatScaler>(product);
  }
}

template <bool Depthwise>
constexpr ByteProductKernels::Method method{stage_line < Depthwise ? group : 1 >, multiply<Depthwise>,
                                            most_vectors<Depthwise> * width,
                                            Strip<Depthwise, most_vectors<Depthwise>, NoScaler>::tile_rows};

}  // namespace

template <>
const ByteProductKernels& byte_table<ByteProductKernels, has_dot>() {
  static constexpr ByteProductKernels kernels{
      has_dot ? "dot" : "widening", width, group, sizeof(Staged), Staged(-1) < 0, method<false>, method<true>};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
