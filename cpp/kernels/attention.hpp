// What attention does to its rows, apart from the products that gemm.hpp makes of many.
#pragma once

#include "kernels/any_floats.hpp"

namespace armnn_py {

// The keys from `first` up to `end`.
struct KeySpan {
  Size first, end;
};

// One head's keys or values, of `size` elements each.
struct Head {
  AnyFloats elements;
  Size stride, size;
};

struct ScoreRow {
  float* scores;
  Size count;
  const float* mask;  // may be null
  Size mask_step;     // 0 or 1
  float sink;         // one more score, which has no value
};

struct Rotation {
  Size pairs;
  bool is_interleaved;
  // In the tables, how far the entry of a pair's second element lies from that of its first.
  Size partner_offset;
};

struct AttentionKernels {
  // Without the keys at either end whose mask is the lowest float or -inf.
  KeySpan (*trim)(const float* mask, KeySpan);
  // Caps each row's scores, unless `cap` is 0, adds the mask, and takes the softmax. Its sum has the same bits wherever
  // a row starts: the lanes then rotate, and their tree of additions is the same in each rotation.
  static constexpr Size most_rows = 48;
  void (*weigh)(const ScoreRow* rows, Size count, float cap);
  // The two products for a few rows, which read a head where it lies and have the bits of gemm.hpp. Scores and weights
  // have a column for every key, and rows that are `pitch` apart. Queries and results are dense.
  void (*score)(const float* queries, Size rows, const Head& keys, KeySpan, float* scores, Size pitch);
  void (*add_values)(const float* weights, Size pitch, Size rows, const Head& values, KeySpan, float* results);
  // Copies a row, with +0 for -0. Returns whether it has a NaN.
  bool (*deliver)(const float* input, float* output, Size count);
  // A pair (a, b) becomes (a * cos - b * sin, b * cos + a * sin).
  void (*rotate)(const Rotation&, const float* input, const float* cos, const float* sin, float* output);
};

}  // namespace armnn_py
