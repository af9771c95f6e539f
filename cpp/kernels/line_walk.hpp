// Walks over `Lines`, so that one formula serves rows and columns.
//
// Both fold in the same order: element i joins partial result i % logical_lanes, and those meet in one tree. So a
// line's result does not depend on the layout, nor on whether a batch along the last axis turns rows into columns.
#pragma once

#include "kernels/along_axis.hpp"
#include "simd/math.hpp"

namespace armnn_py::ARMNN_ISA {

// What `is_exact` gives the same result in any order.
struct Add {
  static constexpr bool is_exact = false;
  static constexpr float identity = -0.0f;
  ARMNN_INLINE Float operator()(Float a, Float b) const { return a + b; }
};
// A denormal has lost digits, which a later factor could bring back into view. It becomes 0, which stays.
struct Multiply {
  static constexpr bool is_exact = false;
  static constexpr float identity = 1;
  static ARMNN_INLINE Float flushed(Float a) { return select(abs(a) < __FLT_MIN__, 0.0f, a); }
  ARMNN_INLINE Float operator()(Float a, Float b) const { return flushed(a * b); }
};
struct Maximum {
  static constexpr bool is_exact = true;
  static constexpr float identity = -infinity;
  ARMNN_INLINE Float operator()(Float a, Float b) const { return max(a, b); }
};
// For where neither NaN nor the sign of a zero can reach the result.
struct QuickMaximum {
  static constexpr bool is_exact = true;
  static constexpr float identity = -infinity;
  ARMNN_INLINE Float operator()(Float a, Float b) const { return at_least(a, b); }
};

// One vector of elements, which lies along a row or across columns.
template <bool across, class Lanes>
struct Place {
  Size line, position, offset;
  Lanes lanes;

  ARMNN_INLINE Float read(const float* tensor) const {
    // The CPU does not foresee the next block of columns by itself.
    if (across) prefetch(tensor + offset, Lines::most);
    return load(tensor + offset, lanes);
  }
  ARMNN_INLINE void write(float* tensor, Float value) const { store(tensor + offset, value, lanes); }
  // Each lane's entry in a table that has one for each line.
  ARMNN_INLINE Float of(const float* table) const { return across ? load(table + line, lanes) : Float(table[line]); }
  ARMNN_INLINE Float positions() const { return across ? Float(float(position)) : lane_numbers() + float(position); }
};

template <class Lanes>
ARMNN_INLINE Place<false, Lanes> in_row(Lines lines, Size line, Size position, Lanes lanes) {
  return {line, position, line * lines.stride + position, lanes};
}
template <class Lanes>
ARMNN_INLINE Place<true, Lanes> in_columns(Lines lines, Size line, Size position, Lanes lanes) {
  return {line, position, position * lines.step + line, lanes};
}

// Calls body(place) for all elements.
template <class Body>
ARMNN_INLINE void for_each_place(Lines lines, Body body) {
  if (lines.step == 1) {
    for (Size line = 0; line < lines.count; ++line) {
      for_each_vector(lines.length, [&](Size i, auto lanes) { body(in_row(lines, line, i, lanes)); });
    }
    return;
  }
  for (Size i = 0; i < lines.length; ++i) {
    for_each_vector(lines.count, [&](Size line, auto lanes) { body(in_columns(lines, line, i, lanes)); });
  }
}

template <class Combine, class Term>
ARMNN_INLINE void fold_rows(Lines lines, float* results, Term term) {
  const Combine combine;
  for (Size line = 0; line < lines.count; ++line) {
    Float parts[LaneSum::vectors];
    ARMNN_UNROLL
    for (Float& part : parts) part = Combine::identity;
    for_each_part(lines.length, [&](int part, Size i, auto lanes) {
      parts[part] = combine(parts[part], keep_lanes(term(in_row(lines, line, i, lanes)), lanes, Combine::identity));
    });
    ARMNN_UNROLL
    for (int half = LaneSum::vectors / 2; half > 0; half /= 2) {
      ARMNN_UNROLL
      for (int i = 0; i < half; ++i) parts[i] = combine(parts[i], parts[i + half]);
    }
    float lanes[width];
    store(lanes, fold_lanes(parts[0], combine));
    results[line] = lanes[0];
  }
}

template <class Combine, class Term>
__attribute__((flatten)) ARMNN_INLINE void fold_columns(Lines lines, float* results, Term term) {
  const Combine combine;
  constexpr Size part_count = Combine::is_exact ? 1 : logical_lanes, visit = 4 * part_count;
  alignas(64) float parts[part_count][Lines::most];
  // A part takes up to four terms each time that it is loaded and stored.
  for (Size start = 0; start < lines.length; start += visit) {
    for (Size first = start; first < smaller(start + part_count, lines.length); ++first) {
      float* part = parts[first - start];
      const Size end = smaller(start + visit, lines.length);
      Size line = 0;
      for (; first + 3 * part_count < end && line + width <= lines.count; line += width) {
        Float value = start > 0 ? load(part + line) : Combine::identity;
        ARMNN_UNROLL
        for (int i = 0; i < 4; ++i) {
          const Float next = term(in_columns(lines, line, first + i * part_count, AllLanes{}));
          value = i == 0 && start == 0 ? next : combine(value, next);
        }
        store(part + line, value);
      }
      for_each_vector(lines.count - line, [&, done = line](Size rest, auto lanes) {
        const Size line = done + rest;
        Float value = term(in_columns(lines, line, first, lanes));
        if (start > 0) value = combine(load(part + line), value);
        for (Size i = first + part_count; i < end; i += part_count)
          value = combine(value, term(in_columns(lines, line, i, lanes)));
        store(part + line, value);
      });
    }
  }
  // Parts that a short line never reached would hold the identity, so they are left out.
  for (Size half = part_count / 2; half > 0; half /= 2) {
    for (Size i = 0; i < half && i + half < lines.length; ++i) {
      for (Size line = 0; line < lines.count; line += width) {
        store(parts[i] + line, combine(load(parts[i] + line), load(parts[i + half] + line)));
      }
    }
  }
  for (Size line = 0; line < lines.count; ++line) results[line] = lines.length ? parts[0][line] : Combine::identity;
}

// Combines term(place) over each line.
template <class Combine, class Term>
ARMNN_INLINE void fold(Lines lines, float* results, Term term) {
  lines.step == 1 ? fold_rows<Combine>(lines, results, term) : fold_columns<Combine>(lines, results, term);
}

// A float32 partial sum takes 64 terms before it moves to float64. Changing this changes bits.
inline constexpr Size line_chunk = 64 * logical_lanes;

// Calls body(chunk, start) for each stretch of `line_chunk` positions.
template <class Body>
ARMNN_INLINE void for_each_chunk(Lines lines, Body body) {
  for (Size start = 0; start < lines.length; start += line_chunk) {
    body(Lines{lines.count, smaller(line_chunk, lines.length - start), lines.stride, lines.step}, start);
  }
}

// `fold<Add>` for lines of any length.
template <class Term>
ARMNN_INLINE void add_up(Lines lines, float* results, Term term) {
  double totals[Lines::most];
  for (Size line = 0; line < lines.count; ++line) totals[line] = 0;
  for_each_chunk(lines, [&](Lines chunk, Size start) {
    fold<Add>(chunk, results, [=](auto place) {
      place.offset += start * chunk.step;
      return term(place);
    });
    for (Size line = 0; line < lines.count; ++line) totals[line] += results[line];
  });
  for (Size line = 0; line < lines.count; ++line) results[line] = float(totals[line]);
}

}  // namespace armnn_py::ARMNN_ISA
