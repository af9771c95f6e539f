#include "kernels/attention.hpp"

#include "simd/math.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

KeySpan trim(const float* mask, KeySpan span) {
  constexpr float lowest = -__FLT_MAX__;
  auto [first, end] = span;
  while (end - first >= width && !any(~(load(mask + end - width) <= lowest))) end -= width;
  while (end > first && mask[end - 1] <= lowest) --end;
  while (end - first >= width && !any(~(load(mask + first) <= lowest))) first += width;
  while (end > first && mask[first] <= lowest) ++first;
  return {first, end};
}

// Replaces each score by change(score, index, lanes), and returns the largest. A row with a NaN may get any.
template <class Change>
ARMNN_INLINE Float adjust(ScoreRow row, Change change) {
  Float peaks[LaneSum::vectors];
  for (Float& peak : peaks) peak = row.sink;
  for_each_part(row.count, [&](int part, Size i, auto lanes) {
    const Float score = change(load(row.scores + i, lanes), i, lanes);
    store(row.scores + i, score, lanes);
    peaks[part] = at_least(keep_lanes(score, lanes, -infinity), peaks[part]);
  });
  for (const Float peak : peaks) peaks[0] = at_least(peak, peaks[0]);
  return fold_lanes(peaks[0], [](Float a, Float b) { return at_least(a, b); });
}

ARMNN_INLINE Float adjust(ScoreRow row, float cap) {
  if (cap > 0) adjust(row, [=](Float x, Size, auto) { return tanh(x / cap) * cap; });
  if (!row.mask) return adjust(row, [](Float x, Size, auto) { return x; });
  if (row.mask_step == 0) return adjust(row, [=](Float x, Size, auto) { return x + *row.mask; });
  return adjust(row, [=](Float x, Size i, auto lanes) { return x + load(row.mask + i, lanes); });
}

// Each pass takes all rows, so that one row's folding overlaps with the next.
__attribute__((flatten)) void weigh(const ScoreRow* rows, Size count, float cap) {
  Float kept[AttentionKernels::most_rows];
  for (Size r = 0; r < count; ++r) kept[r] = adjust(rows[r], cap);
  for (Size r = 0; r < count; ++r) {
    const ScoreRow row = rows[r];
    const Float peak = kept[r];
    LaneSum total;
    for_each_part(row.count, [&](int part, Size i, auto lanes) {
      const Float term = keep_lanes(decay(load(row.scores + i, lanes) - peak), lanes);
      store(row.scores + i, term, lanes);
      total.parts[part] = total.parts[part] + term;
    });
    const Float sum = total.fold();
    kept[r] = 1.0f / (row.sink == -infinity ? sum : sum + decay(row.sink - peak));
  }
  for (Size r = 0; r < count; ++r) {
    float* const scores = rows[r].scores;
    const Float factor = kept[r];
    for_each_vector(rows[r].count,
                    [=](Size i, auto lanes) { store(scores + i, load(scores + i, lanes) * factor, lanes); });
  }
}

// So many keys or values stay in the first-level cache while several tiles read them.
constexpr Size cached_keys = 32;

// Calls body(row) for each tile of rows, with their number as its template's argument.
template <int Rows = 4, class Body>
ARMNN_INLINE void for_each_tile(Size row, Size end, Body body) {
  for (; row + Rows <= end; row += Rows) body.template operator()<Rows>(row);
  if constexpr (Rows > 1) for_each_tile<Rows - 1>(row, end, body);
}

// The hardware does not foresee the order of tiles. So while one part of a head is read, this fetches the next in the
// order of its memory.
template <class T>
struct Fetcher {
  const T* part;
  Size ahead;

  ARMNN_INLINE Fetcher(const T* part, const Head& head) : part(part), ahead(cached_keys * head.stride) {}

  template <int Elements>
  ARMNN_INLINE void advance() {
    ARMNN_UNROLL
    for (int i = 0; i < Elements; i += 64 / sizeof(T)) prefetch<Cache::first>(part, ahead + i);
    ahead += Elements;
  }
};

// The lanes run across `count` keys, so each square of their elements is transposed in the registers.
template <int Rows, class T>
__attribute__((flatten, noinline)) void score_tile(const float* queries, const T* keys, const Head& head, int count,
                                                   float* scores, Size pitch) {
  const Size stride = head.stride, size = head.size;
  Fetcher<T> fetcher(keys, head);
  Float sums[Rows];
  for (Float& sum : sums) sum = 0.0f;
  const auto multiply = [&](auto present) {
    for_each_vector(size, [&](Size k, auto lanes) {
      fetcher.template advance<width * width>();
      Float square[width];
      ARMNN_UNROLL
      for (int i = 0; i < width; ++i) square[i] = i < present ? load(keys + i * stride + k, lanes) : 0.0f;
      transpose(square);
      ARMNN_UNROLL
      for (int i = 0; i < width; ++i) {
        ARMNN_UNROLL
        for (int row = 0; row < Rows; ++row) {
          if (i < lanes) sums[row] = fma(queries[row * size + k + i], square[i], sums[row]);
        }
      }
    });
    for (int row = 0; row < Rows; ++row) store(scores + row * pitch, sums[row], present);
  };
  count == width ? multiply(AllLanes{}) : multiply(count);
}

void score(const float* queries, Size rows, const Head& keys, KeySpan span, float* scores, Size pitch) {
  with_floats(keys.elements, [&](auto* data) {
    for (Size key = span.first; key < span.end; key += width) {
      for_each_tile(0, rows, [&]<int Rows>(Size row) {
        score_tile<Rows>(queries + row * keys.size, data + key * keys.stride, keys, int(smaller(span.end - key, width)),
                         scores + row * pitch + key, pitch);
      });
    }
  });
}

template <int Rows, int Vectors, class T, class Lanes>
ARMNN_INLINE void add_tile(const float* weights, Size pitch, const T* values, const Head& head, Size count,
                           Fetcher<T>& fetcher, float* results, Lanes lanes) {
  Float sums[Rows * Vectors];
  const auto place = [=, size = head.size](int i) { return results + i / Vectors * size + i % Vectors * width; };
  ARMNN_UNROLL
  for (int i = 0; i < Rows * Vectors; ++i) sums[i] = load(place(i), lanes);
  for (Size key = 0, stride = head.stride; key < count; ++key, values += stride) {
    fetcher.template advance<Vectors * width>();
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Float value = load(values + v * width, lanes);
      ARMNN_UNROLL
      for (int row = 0; row < Rows; ++row) {
        sums[row * Vectors + v] = fma(weights[row * pitch + key], value, sums[row * Vectors + v]);
      }
    }
  }
  ARMNN_UNROLL
  for (int i = 0; i < Rows * Vectors; ++i) store(place(i), sums[i], lanes);
}

template <int Rows, class T>
__attribute__((flatten, noinline)) void add_to_rows(const float* weights, Size pitch, const T* values, const Head& head,
                                                    Size count, float* results) {
  constexpr int wide = register_count > 16 || Rows <= 2 ? 4 : 2;
  Fetcher<T> fetcher(values, head);
  Size i = 0;
  for (; i + wide * width <= head.size; i += wide * width) {
    add_tile<Rows, wide>(weights, pitch, values + i, head, count, fetcher, results + i, AllLanes{});
  }
  for_each_vector(head.size - i, [&](Size j, auto lanes) {
    add_tile<Rows, 1>(weights, pitch, values + i + j, head, count, fetcher, results + i + j, lanes);
  });
}

void add_values(const float* weights, Size pitch, Size rows, const Head& values, KeySpan span, float* results) {
  __builtin_memset(results, 0, rows * values.size * sizeof(float));
  with_floats(values.elements, [&](auto* data) {
    for (Size key = span.first; key < span.end; key += cached_keys) {
      for_each_tile(0, rows, [&]<int Rows>(Size row) {
        add_to_rows<Rows>(weights + row * pitch + key, pitch, data + key * values.stride, values,
                          smaller(cached_keys, span.end - key), results + row * values.size);
      });
    }
  });
}

bool deliver(const float* input, float* output, Size count) {
  bool has_nan = false;
  for_each_vector(count, [&](Size i, auto lanes) {
    const Float x = load(input + i, lanes) + 0.0f;
    has_nan |= any(is_nan(x));
    store(output + i, x, lanes);
  });
  return has_nan;
}

void rotate(const Rotation& by, const float* input, const float* cos, const float* sin, float* output) {
  const Size pairs = by.pairs, partner = by.partner_offset;
  if (by.is_interleaved) {
    // The compiler makes vectors of these.
    for (Size i = 0; i < pairs; ++i) {
      const float a = input[2 * i], b = input[2 * i + 1];
      output[2 * i] = a * cos[i] + b * -sin[i], output[2 * i + 1] = b * cos[i] + a * sin[i];
    }
    return;
  }
  for_each_vector(pairs, [=](Size i, auto lanes) {
    const Float a = load(input + i, lanes), b = load(input + pairs + i, lanes);
    store(output + i, a * load(cos + i, lanes) - b * load(sin + i, lanes), lanes);
    store(output + pairs + i, b * load(cos + partner + i, lanes) + a * load(sin + partner + i, lanes), lanes);
  });
}

}  // namespace

template <>
const AttentionKernels& table() {
  static constexpr AttentionKernels kernels{trim, weigh, score, add_values, deliver, rotate};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
