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
  static constexpr AttentionKernels kernels{trim, weigh, deliver, rotate};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
