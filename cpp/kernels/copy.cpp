#include "kernels/copy.hpp"

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

template <class T, class Lanes>
ARMNN_INLINE Float load_bits(const T* from, Lanes lanes) {
  if constexpr (sizeof(T) == 4) {
    return load(from, lanes);
  } else {
    return from_bits(load(from, lanes));
  }
}

template <class T, class Lanes>
ARMNN_INLINE void store_bits(T* to, Float a, Lanes lanes) {
  if constexpr (sizeof(T) == 4) {
    store(to, a, lanes);
  } else {
    store(to, bits(a), lanes);
  }
}

// Stores that miss the first-level cache are what stalls a transpose. The address may lie outside the tensor.
template <class T>
ARMNN_INLINE void prefetch_for_store(T* address, Size ahead) {
  if (width > 1) __builtin_prefetch((const void*)(std::uintptr_t(address) + ahead * sizeof(T)));
}

// Calls body(index) for whole vectors that cover `count` elements, at least `width`: the last may overlap another.
template <class Body>
ARMNN_INLINE void for_each_whole_vector(Size count, Body body) {
  for (Size index = 0; index < count; index += width) body(smaller(index, count - width));
}

template <class T, class Rows, class Columns>
ARMNN_INLINE void transpose_tile(const T* input, Size input_stride, T* output, Size output_stride, Rows rows,
                                 Columns columns, Size ahead) {
  Float tile[width];
  ARMNN_UNROLL
  for (int i = 0; i < width; ++i, input += input_stride) {
    tile[i] = i < rows ? load_bits(input, columns) : 0.0f;
  }
  transpose(tile);
  ARMNN_UNROLL
  for (int i = 0; i < width; ++i, output += output_stride) {
    if (i < columns) store_bits(output, tile[i], rows);
    prefetch_for_store(output, ahead);
  }
}

// A few vectors are a deck of N cards, which a perfect riffle takes from place i to place 2i mod (N - 1). Since a
// transpose takes i to i * rows mod (N - 1), it is log2(rows) riffles, or else log2(columns) riffles undone.
template <int Vectors, bool Undo>
struct Riffle {
  struct Source {
    int first, second;
    std::int32_t lanes[width];
  } sources[Vectors] = {};

  constexpr Riffle() {
    constexpr int half = Vectors * width / 2;
    const auto origin = [](int place) { return Undo ? place % half * 2 + place / half : place / 2 + place % 2 * half; };
    for (int vector = 0; vector < Vectors; ++vector) {
      Source& source = sources[vector];
      source.first = origin(vector * width) / width;
      for (int lane = 0; lane < width; ++lane) {
        const int from = origin(vector * width + lane);
        if (from / width != source.first) source.second = from / width;
        source.lanes[lane] = from % width + (from / width == source.first ? 0 : width);
      }
    }
  }
};

template <int Rows, int Columns>
ARMNN_INLINE void transpose_deck(Float (&deck)[Rows * Columns / width]) {
  constexpr int vectors = Rows * Columns / width;
  constexpr bool undo = (Rows & (Rows - 1)) != 0 || ((Columns & (Columns - 1)) == 0 && Columns < Rows);
  static constexpr Riffle<vectors, undo> riffle;
  ARMNN_UNROLL
  for (int done = 1; done < (undo ? Columns : Rows); done *= 2) {
    Float next[vectors];
    ARMNN_UNROLL
    for (int i = 0; i < vectors; ++i) {
      const auto& source = riffle.sources[i];
      next[i] = permute(deck[source.first], deck[source.second], load(source.lanes));
    }
    ARMNN_UNROLL
    for (int i = 0; i < vectors; ++i) deck[i] = next[i];
  }
}

// For a picture's channels, or a block of them: one side is a few planes, and the other has them interleaved.
template <int Planes, class T>
bool transpose_narrow(const T* input, Size input_stride, T* output, Size output_stride, Size rows, Size columns) {
  if constexpr (Planes < width) {
    Float deck[Planes];
    if (rows == Planes && output_stride == Planes && columns >= width) {
      for_each_whole_vector(columns, [&](Size column) {
        ARMNN_UNROLL
        for (int i = 0; i < Planes; ++i) deck[i] = load_bits(input + i * input_stride + column, AllLanes{});
        transpose_deck<Planes, width>(deck);
        ARMNN_UNROLL
        for (int i = 0; i < Planes; ++i) store_bits(output + column * Planes + i * width, deck[i], AllLanes{});
      });
      return true;
    }
    if (columns == Planes && input_stride == Planes && rows >= width) {
      for_each_whole_vector(rows, [&](Size row) {
        ARMNN_UNROLL
        for (int i = 0; i < Planes; ++i) deck[i] = load_bits(input + row * Planes + i * width, AllLanes{});
        transpose_deck<width, Planes>(deck);
        ARMNN_UNROLL
        for (int i = 0; i < Planes; ++i) {
          store_bits(output + i * output_stride + row, deck[i], AllLanes{});
          prefetch_for_store(output + i * output_stride + row, output_stride <= 256 ? Planes * output_stride : 64);
        }
      });
      return true;
    }
  }
  return false;
}

template <class T>
void transpose_matrix(const T* input, Size input_stride, T* output, Size output_stride, Size rows, Size columns) {
  const auto narrow = [&]<int... Planes>() {
    return (transpose_narrow<Planes>(input, input_stride, output, output_stride, rows, columns) || ...);
  };
  if (narrow.template operator()<2, 3, 4, 8>()) return;
  // Short output rows are soon followed by those below, long ones by their next part.
  const Size ahead = output_stride <= 256 ? width * output_stride : rows;
  const auto tile = [&](Size row, Size column, auto tile_rows, auto tile_columns) {
    transpose_tile(input + row * input_stride + column, input_stride, output + column * output_stride + row,
                   output_stride, tile_rows, tile_columns, ahead);
  };
  if (rows >= width && columns >= width) {
    for_each_whole_vector(columns, [&](Size column) {
      for_each_whole_vector(rows, [&](Size row) { tile(row, column, AllLanes{}, AllLanes{}); });
    });
  } else if constexpr (sizeof(T) == 4) {
    for (Size column = 0; column < columns; column += width) {
      for (Size row = 0; row < rows; row += width) {
        tile(row, column, int(smaller(rows - row, width)), int(smaller(columns - column, width)));
      }
    }
  } else {
    for (Size column = 0; column < columns; ++column) {
      for (Size row = 0; row < rows; ++row) output[column * output_stride + row] = input[row * input_stride + column];
    }
  }
}

// Goes by way of a small buffer, since streaming is only fast when each cache line is written whole and at once.
void transpose_streaming(const float* input, Size input_stride, float* output, Size output_stride, Size rows,
                         Size columns) {
  constexpr Size line = 16, capacity = 1024;
  const bool is_one_run = output_stride == rows && rows < line;
  if ((is_one_run ? columns : rows | output_stride) % line || std::uintptr_t(output) % (line * sizeof(float))) {
    return transpose_matrix(input, input_stride, output, output_stride, rows, columns);
  }
  alignas(64) float buffer[capacity];
  const Size most_columns = rows < line ? 4 * line : line, most_rows = columns < line ? 4 * line : 2 * line;
  const Size ahead = columns == input_stride ? most_rows * input_stride : 2 * line;
  for (Size row = 0; row < rows; row += most_rows) {
    for (Size column = 0; column < columns; column += most_columns) {
      const Size part_rows = smaller(rows - row, most_rows), part_columns = smaller(columns - column, most_columns);
      const float* from = input + row * input_stride + column;
      for (Size i = 0; i < part_rows && part_columns == line; ++i) prefetch(from + i * input_stride, ahead);
      transpose_matrix(from, input_stride, buffer, part_rows, part_rows, part_columns);
      const Size runs = is_one_run ? 1 : part_columns, length = part_rows * part_columns / runs;
      for (Size run = 0; run < runs; ++run) {
        float* to = output + (column + run) * output_stride + row;
        for (Size i = 0; i < length; i += width) stream(to + i, load(buffer + run * length + i));
      }
    }
  }
  end_streaming();
}

void copy_rows(const float* input, Size input_stride, float* output, Size output_stride, Size rows, Size columns) {
  for (Size row = 0; row < rows; ++row, input += input_stride, output += output_stride) {
    // A block of eight channels is half a vector on AVX-512, and masked access to it would straddle cache lines.
    if (columns == 8) {
      __builtin_memcpy(output, input, 8 * sizeof(float));
    } else {
      for_each_vector(columns, [&](Size i, auto lanes) { store(output + i, load(input + i, lanes), lanes); });
    }
  }
}

// Calls body(from, to, count) for each matrix's part of the output's rows. Offsets count entries.
template <class Body>
ARMNN_INLINE void for_each_matrix(Size groups, Size channels, Size first, Size end, Body body) {
  for (Size channel = first % channels; first < end; channel = 0) {
    const Size count = smaller(channels - channel, end - first);
    body((first - channel) * groups + channel, first * groups, count);
    first += count;
  }
}

void shuffle(const void* input, void* output, Size element_bytes, Size groups, Size channels, Size inner, Size first,
             Size end) {
  const auto in_lanes = [&]<class T>(T* elements) {
    for_each_matrix(groups, channels, first, end, [&](Size from, Size to, Size count) {
      transpose_matrix((const T*)input + from, channels, elements + to, groups, groups, count);
    });
  };
  const auto in_blocks = [&](Size bytes) __attribute__((always_inline)) {
    for_each_matrix(groups, channels, first, end, [&](Size from, Size to, Size count) {
      for (Size row = 0; row < count; ++row) {
        for (Size group = 0; group < groups; ++group, ++to) {
          const char* block = (const char*)input + (from + group * channels + row) * bytes;
          __builtin_memcpy((char*)output + to * bytes, block, bytes);
        }
      }
    });
  };
  if (inner > 1) return in_blocks(inner * element_bytes);
  if (element_bytes == 1) return in_lanes((std::uint8_t*)output);
  if (element_bytes == 2) return in_lanes((std::uint16_t*)output);
  if (element_bytes == 4) return in_lanes((float*)output);
  in_blocks(8);
}

}  // namespace

template <>
const CopyKernels& table() {
  static constexpr CopyKernels kernels{transpose_matrix,    transpose_matrix, transpose_matrix,
                                       transpose_streaming, copy_rows,        shuffle};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
