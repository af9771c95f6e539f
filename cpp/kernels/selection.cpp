#include "kernels/selection.hpp"

#include "kernels/double_functions.hpp"
#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// The compiler makes vectors of these sums, which fit a byte.
Size count_true(const std::uint8_t* bools, Size size) {
  constexpr Size piece = 192;
  Size count = 0, i = 0;
  for (; i + piece <= size; i += piece) {
    std::uint8_t own = 0;
    for (Size j = 0; j < piece; ++j) own += bools[i + j] != 0;
    count += own;
  }
  for (; i < size; ++i) count += bools[i] != 0;
  return count;
}

// A bit for each of 64 bools.
ARMNN_INLINE std::uint64_t bits_of(const std::uint8_t* bools) {
  constexpr std::uint64_t low_bits = 0x7F7F7F7F7F7F7F7F, collector = 0x0002040810204081;
  std::uint64_t words[8], some = 0, result = 0;
  __builtin_memcpy(words, bools, sizeof words);
  for (const std::uint64_t word : words) some |= word;
  if (some == 0) return 0;
  for (int i = 0; i < 8; ++i) {
    const std::uint64_t top_bits = (((words[i] & low_bits) + low_bits) | words[i]) & ~low_bits;
    result |= top_bits * collector >> 56 << 8 * i;
  }
  return result;
}

Size find_true(const std::uint8_t* bools, Size size, Size* positions, Size most) {
  Size count = 0, i = 0;
  for (; i + 64 <= size && count < most; i += 64) {
    for (std::uint64_t left = bits_of(bools + i); left != 0 && count < most; left &= left - 1) {
      positions[count++] = i + __builtin_ctzll(left);
    }
  }
  for (; i < size && count < most; ++i) {
    positions[count] = i;
    count += bools[i] != 0;
  }
  return count;
}

Size find_above(const float* scores, Size size, float threshold, std::uint64_t* positions) {
  Size count = 0;
  for_each_vector(size, [&](Size first, auto lanes) {
    if (!any(threshold < load(scores + first, lanes))) return;
    for (Size i = first; i < first + lanes; ++i) {
      positions[count] = i;
      count += threshold < scores[i];
    }
  });
  return count;
}

// A box with a NaN in it has one for its area, so it does not matter which of the two these pass on.
ARMNN_INLINE Float lower(Float a, Float b) { return select(a < b, a, b); }
ARMNN_INLINE Float higher(Float a, Float b) { return select(b < a, a, b); }

// How a box meets a vector of others. The lanes beyond the last box hold empty ones, which meet nothing.
struct Meeting {
  Float shared, areas;
  Mask meets;

  template <class Lanes>
  ARMNN_INLINE Meeting(const Box& box, const Boxes& others, Size i, Lanes lanes) {
    const Float high = lower(load(others.bottom + i, lanes), box.bottom) - higher(load(others.top + i, lanes), box.top);
    const Float wide = lower(load(others.right + i, lanes), box.right) - higher(load(others.left + i, lanes), box.left);
    shared = high * wide, areas = load(others.area + i, lanes) + box.area, meets = (0.0f < high) & (0.0f < wide);
  }

  ARMNN_INLINE Float over_union() const { return shared / (areas - shared); }
};

bool overlaps(const Box& box, const Boxes& others, float threshold) {
  const auto overlaps_at = [&](Size i, auto lanes) __attribute__((always_inline)) {
    const Meeting meeting(box, others, i, lanes);
    return any(meeting.meets) && any(meeting.meets & (threshold < meeting.over_union()));
  };
  Size i = 0;
  for (; i + width <= others.count; i += width) {
    if (overlaps_at(i, AllLanes{})) return true;
  }
  return i < others.count && overlaps_at(i, int(others.count - i));
}

float decayed(float score, const Box& box, const Boxes& others, float rate) {
  for (Size end = others.count; end > 0; end -= width) {
    const int lanes = int(smaller(end, width));
    const Meeting meeting(box, others, end - lanes, lanes);
    if (!any(meeting.meets)) continue;
    float ratios[width];
    store(ratios, select(meeting.meets, meeting.over_union(), 0.0f));
    for (int i = lanes - 1; i >= 0; --i) {
      if (ratios[i] > 0) score *= float(doubles::exp(rate * ratios[i] * ratios[i]));
    }
  }
  return score;
}

void row_maxima(const float* scores, Size rows, Size stride, Size count, float* maxima) {
  constexpr float none = -__builtin_inff();
  for (Size row = 0; row < rows; ++row) {
    const float* const own = scores + row * stride;
    if (count < width) {
      float best = none;
      for (Size i = 0; i < count; ++i) best = best < own[i] ? own[i] : best;
      maxima[row] = best;
      continue;
    }
    // The last vector may repeat part of the one before it.
    Float best = higher(load(own + count - width), none);
    for (Size i = 0; i + width < count; i += width) best = higher(load(own + i), best);
    store(maxima + row, fold_lanes(best, [](Float a, Float b) { return higher(a, b); }), 1);
  }
}

Box decoded(const float* code, const float* anchor, const double* scales) {
  const float y = float(code[0] / scales[0] * anchor[2] + anchor[0]);
  const float x = float(code[1] / scales[1] * anchor[3] + anchor[1]);
  const float half_height = float(0.5 * doubles::exp(code[2] / scales[2]) * anchor[2]);
  const float half_width = float(0.5 * doubles::exp(code[3] / scales[3]) * anchor[3]);
  Box box{y - half_height, x - half_width, y + half_height, x + half_width, 0};
  box.area = (box.bottom - box.top) * (box.right - box.left);
  return box;
}

}  // namespace

template <>
const SelectionKernels& table() {
  static constexpr SelectionKernels kernels{count_true, find_true, find_above, overlaps, decayed, row_maxima, decoded};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
