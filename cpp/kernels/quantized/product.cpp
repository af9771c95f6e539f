#include "kernels/quantized/product.hpp"

#include "kernels/quantized/scalers.hpp"
#ifdef ARMNN_BYTES_PAIRED
#include "kernels/quantized/paired_steps.hpp"
#else
#include "kernels/quantized/byte_steps.hpp"
#endif

namespace armnn_py::ARMNN_ISA {

template <>
const ByteProductKernels& byte_table<ByteProductKernels, ByteMultiply::dot>();

namespace {

constexpr Size group_bytes = group * sizeof(Staged);

// Stages a vector of each row. value(row) gives that.
template <int Rows, class Value>
ARMNN_INLINE void stage_vector(Staged* staged, Value value) {
  Bytes values[Rows];
  ARMNN_UNROLL
  for (int row = 0; row < Rows; ++row) values[row] = value(row);
  if constexpr (Rows == 1) {
    stage(staged, values[0]);
  } else {
    stage_interleaved(staged, values);
  }
}

template <int Rows>
__attribute__((noinline)) void stage_short_run(Staged* staged, const std::byte* const* rows, ByteLine::Run run,
                                               int flip) {
  stage_vector<Rows>(staged,
                     [&](int row) { return load_bytes(rows[row] + run.start, int(run.count)) ^ repeated(flip); });
}

// Goes from left to right, since a short run or one of padding may write past its end.
template <int Rows>
__attribute__((flatten)) void stage_line(const ByteLine& line, const std::byte* const* rows, std::byte* destination) {
  Staged* staged = (Staged*)destination;
  const auto stage_run = [&](Size start, Size count, auto flipped) {
    const std::byte* inputs[Rows];
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) inputs[row] = rows[row] + start;
    const auto stage_from = [&](Size i) {
      stage_vector<Rows>(opaque(staged + i * Rows), [&](int row) { return flipped(load_bytes(inputs[row] + i)); });
    };
    // Part of a vector is slow to load, so the last one overlaps the one before.
    for (Size i = 0; i < count - byte_lanes; i += byte_lanes) stage_from(i);
    stage_from(count - byte_lanes);
  };
  for (const ByteLine::Run *run = line.runs, *end = run + line.run_count; run != end; ++run) {
    const auto [start, count] = *run;
    if (start == ByteLine::outside) {
      const Bytes padding = repeated(line.padding ^ line.flip);
      for (Size i = 0; i < count; i += byte_lanes) {
        ARMNN_UNROLL
        for (int row = 0; row < Rows; ++row) stage(opaque(staged + i * Rows) + row * byte_lanes, padding);
      }
    } else if (count < byte_lanes) {
      stage_short_run<Rows>(staged, rows, *run, line.flip);
    } else if (line.flip) {
      stage_run(start, count, [flips = repeated(line.flip)](Bytes x) { return x ^ flips; });
    } else {
      stage_run(start, count, [](Bytes x) { return x; });
    }
    staged += count * Rows;
  }
}

// Keeps the compiler from sorting the rows' instructions by their kind.
template <class Vector>
ARMNN_INLINE Vector in_this_order(Vector a) {
#ifdef ARMNN_BYTES_ON_neon
  asm volatile("" : "+w"(a));
#endif
  return a;
}

// Lines of a few bytes, for which a call of memcpy each would cost more than the tile.
__attribute__((noinline)) void copy_lines(const void* lines, Size pitch, int rows, void* output, Size stride,
                                          int size) {
  const auto in_pieces = [&]<int Piece>() {
    for (int row = 0; row < rows; ++row) {
      const char* const from = (const char*)lines + row * pitch;
      char* const to = (char*)output + row * stride;
      for (int i = 0; i < size - Piece; i += Piece) __builtin_memcpy(opaque(to + i), from + i, Piece);
      __builtin_memcpy(to + size - Piece, from + size - Piece, Piece);
    }
  };
  if (size >= 8) return in_pieces.operator()<8>();
  size >= 4 ? in_pieces.operator()<4>() : in_pieces.operator()<1>();
}

// One strip of columns, for all rows.
template <bool Depthwise, int Vectors, class Scaler>
struct Strip {
  static constexpr bool needs_registers =
      (Depthwise && Vectors > 2) || (Vectors == 4 && steps_in_pairs) || byte_multiply == ByteMultiply::paired;
  static constexpr int tile_rows = needs_registers ? 4 : Vectors >= 3 || (Vectors == 2 && register_count < 32) ? 6 : 8;
  static constexpr int steps_at_once = steps_in_pairs ? 2 : 1;
  static constexpr bool can_hold_weights = Depthwise && width == 4 && Vectors == 4 && sizeof(Scaler) > sizeof(NoScaler);
  using OneRow = ByteSteps<Depthwise, Vectors, 1>;

  const ByteProduct& product;
  const Narrowing narrowing;
  Size column;
  int columns;
  const Scaler* scalers;
  // What the sums start from: the biases, or for each row those less the offsets' share.
  std::int32_t* starts;
  Size start_stride;

  // Does all the strips that are this wide. Returns the column after them.
  __attribute__((flatten, noinline)) static Size multiply(const ByteProduct& shared, Size column) {
    // A copy, which the stores of bytes cannot be taken to change.
    const ByteProduct product = shared;
    std::int32_t starts[tile_rows * OneRow::start_size];
    Scaler scalers[Vectors];
    Strip strip{product, Narrowing(product.scales.range),          0, 0, scalers,
                starts,  product.row_sums ? OneRow::start_size : 0};
    for (; column + (Vectors - 1) * width < product.columns; column += Vectors * width) {
      strip.column = column, strip.columns = int(smaller(product.columns - column, Vectors * width));
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) scalers[v] = Scaler(product.scales, column + v * width);
      OneRow::write_starts(starts, [&](int, int v) { return load(product.biases + column + v * width); });
      OneRow::begin_strip(product, product.weights + column * product.steps * group_of<Depthwise>);
      if constexpr (can_hold_weights) {
        const bool is_3x3 = product.steps == 3 * steps_at_once && (product.pairs_fit || !steps_in_pairs);
        if (is_3x3 && strip.columns == byte_lanes) {
          strip.with_held_weights();
          continue;
        }
      }
      constexpr int fewer_rows = OneRow::joined_rows == 2 ? tile_rows / 4 * 2 : tile_rows / 2;
      Size row = 0;
      for (; row + tile_rows <= product.rows; row += tile_rows) strip.tile<tile_rows>(row);
      for (; fewer_rows > 1 && row + fewer_rows <= product.rows; row += fewer_rows) strip.tile<fewer_rows>(row);
      for (; row < product.rows; ++row) strip.tile<1>(row);
    }
    return column;
  }

  __attribute__((noinline)) static void subtract_offsets(const std::int32_t* row_sums, int rows,
                                                         const std::int32_t* offsets, const std::int32_t* biases,
                                                         std::int32_t* starts) {
    for (int row = 0; row < rows; row += OneRow::joined_rows, starts += OneRow::start_size) {
      OneRow::write_starts(starts, [&](int next, int v) {
        return load(biases + v * width) -
               load(row_sums + smaller(row + next, rows - 1) * width) * load(offsets + v * width);
      });
    }
  }

  // A 3x3 kernel's weights fit NEON's registers. Pixels then go one by one, and the core overlaps one's loads with
  // another's rescaling.
  ARMNN_INLINE void with_held_weights() const {
    OneRow steps{{}, product.weights + column * product.steps * group, nullptr, nullptr};
    const decltype(steps.next_weights()) weights[] = {steps.next_weights(), steps.next_weights(), steps.next_weights()};
    const Scaler own[] = {scalers[0], scalers[1], scalers[2], scalers[3]};
    Size offsets[3 * steps_at_once];
    ARMNN_UNROLL
    for (int i = 0; i < 3 * steps_at_once; ++i) offsets[i] = product.step_bytes[i] + column * group_bytes;
    with_scaling(own[0], [&](auto scale) {
      std::int8_t* output = (std::int8_t*)product.output + column;
      for (Size row = 0; row < product.rows; ++row, output += product.output_stride) {
        steps.inputs[0] = product.staged + product.row_bytes[row];
        Int sums[Vectors][1];
        ARMNN_UNROLL
        for (int v = 0; v < Vectors; ++v) sums[v][0] = load(product.biases + column + v * width);
        ARMNN_UNROLL
        for (int i = 0; i < 3; ++i) steps.add(sums, weights[i], offsets + i * steps_at_once);
        const auto scaled = [&](int v) { return scale(own[v], sums[v][0]); };
        const Bytes bytes = narrowing.saturated(scaled(0), scaled(1), scaled(2), scaled(3));
        if (narrowing.is_plain) {
          store_bytes(output, in_this_order(bytes));
        } else {
          store_bytes(output, narrowing.stored(bytes));
        }
      }
    });
  }

  template <int Rows>
  ARMNN_INLINE void tile(Size first_row) const {
    if (!Depthwise && start_stride) {
      subtract_offsets(product.row_sums + first_row * width, Rows, product.weight_offsets + column,
                       product.biases + column, starts);
    }
    ByteSteps<Depthwise, Vectors, Rows> steps{.inputs = {},
                                              .packed = product.weights + column * product.steps * group_of<Depthwise>,
                                              .step = product.step_bytes,
                                              .end = product.step_bytes + product.steps};
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      steps.inputs[row] = product.staged + Depthwise * column * group_bytes + product.row_bytes[first_row + row];
    }
    Int sums[Vectors][Rows];
    steps.sum(sums, starts, Depthwise ? 0 : start_stride, product, first_row);
    // The scalers wait in memory, and leave the registers to the steps.
    finish(sums, first_row, opaque(scalers));
  }

  template <int Rows>
  ARMNN_INLINE void finish(Int (&sums)[Vectors][Rows], Size first_row, const NoScaler*) const {
    std::int32_t* const output = (std::int32_t*)product.output + first_row * product.output_stride + column;
    std::int32_t lines[Rows][Vectors * width];
    const bool is_whole = columns == Vectors * width;
    std::int32_t* to = is_whole ? output : lines[0];
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row, to += is_whole ? product.output_stride : Vectors * width) {
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) store(to + v * width, sums[v][row]);
    }
    if (!is_whole) copy_lines(lines, sizeof *lines, Rows, output, 4 * product.output_stride, 4 * columns);
  }

  template <int Rows, class AnyScaler>
  ARMNN_INLINE void finish(Int (&sums)[Vectors][Rows], Size first_row, const AnyScaler* scalers) const {
    // A vector of bytes holds so many rows.
    constexpr int parts = 4 / Vectors, per_row = 4 / parts, count = (Rows + parts - 1) / parts;
    Bytes bytes[count];
    with_scaling(scalers[0], [&](auto scale) {
      // NEON multiplies in one pipe and shifts and narrows in another, so there each row goes through all at once.
      constexpr bool by_rows = width == 4;
      ARMNN_UNROLL
      for (int i = 0; i < !by_rows * Vectors * Rows; ++i)
        sums[i / Rows][i % Rows] = scale(scalers[i / Rows], sums[i / Rows][i % Rows]);
      ARMNN_UNROLL
      for (int i = 0; i < count; ++i) {
        Int steps[4];
        ARMNN_UNROLL
        for (int j = 0; j < 4; ++j) {
          const Size v = smaller(j % per_row, Vectors - 1), row = smaller(i * parts + j / per_row, Rows - 1);
          steps[j] = by_rows ? scale(scalers[v], in_this_order(sums[v][row].raw)) : sums[v][row];
        }
        bytes[i] = in_this_order(narrowing.saturated(steps[0], steps[1], steps[2], steps[3]));
      }
    });
    if (!narrowing.is_plain) {
      ARMNN_UNROLL
      for (Bytes& each : bytes) each = narrowing.stored(each);
    }
    std::int8_t* output = (std::int8_t*)product.output + first_row * product.output_stride + column;
    if (parts > 1 && Rows % parts == 0 && product.output_stride == byte_lanes / parts &&
        columns == byte_lanes / parts) {
      ARMNN_UNROLL
      for (int i = 0; i < count; ++i) store_bytes(output + i * byte_lanes, bytes[i]);
    } else if (width == 16 || (Vectors != 3 && columns == byte_lanes / parts)) {
      ARMNN_UNROLL
      for (int row = 0; row < Rows; ++row, output += product.output_stride) {
        store_part<parts>(output, bytes[row / parts], row % parts, width == 16 ? columns : byte_lanes / parts);
      }
    } else {
      Bytes lines[count];
      ARMNN_UNROLL
      for (int i = 0; i < count; ++i) lines[i] = bytes[i];
      copy_lines(lines, byte_lanes / parts, Rows, output, product.output_stride, columns);
    }
  }
};

template <bool Depthwise>
constexpr int most_vectors = (Depthwise && width == 16) || register_count < 32 ? 2 : 4;

template <bool Depthwise, class Scaler, int Vectors = most_vectors<Depthwise>>
void multiply_strips(const ByteProduct& product, Size column = 0) {
  if (column + (Vectors - 1) * width < product.columns)
    column = Strip<Depthwise, Vectors, Scaler>::multiply(product, column);
  if constexpr (Vectors > 1) multiply_strips<Depthwise, Scaler, Vectors - 1>(product, column);
}

// For the cores that have i8mm, only the staging of a depthwise layer differs. As a template, it is in no other build.
template <ByteMultiply Other>
void multiply_depthwise_as(const ByteProduct& product) {
  byte_table<ByteProductKernels, Other>().depthwise.multiply(product);
}

template <bool Depthwise>
void multiply(const ByteProduct& product) {
  begin_product(product);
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
constexpr ByteProductKernels::Method method() {
  if constexpr (Depthwise && byte_multiply == ByteMultiply::paired) {
    return {};
  } else {
    constexpr int vectors = most_vectors<Depthwise>, staged_rows = Depthwise ? group : 1;
    ByteProductKernels::Method result{stage_line<staged_rows>, nullptr, group_of<Depthwise>, vectors * width,
                                      Strip<Depthwise, vectors, NoScaler>::tile_rows};
    if constexpr (Depthwise && byte_multiply == ByteMultiply::matrix)
      result.multiply = multiply_depthwise_as<ByteMultiply::dot>;
    else
      result.multiply = multiply<Depthwise>;
    return result;
  }
}

}  // namespace

template <>
const ByteProductKernels& byte_table<ByteProductKernels, byte_multiply>() {
  constexpr const char* names[] = {"widening", "dot", "i8mm", "paired"};
  static constexpr ByteProductKernels kernels{
      names[int(byte_multiply)], width,         sizeof(Staged), scratch_per_step, Staged(-1) < 0,
      method<false>(),           method<true>()};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
