// What the operators that suppress boxes share: the order of the candidates, and the list of those that are kept.
#pragma once

#include <algorithm>

#include "kernels/selection.hpp"
#include "operators/core/sort_key.hpp"

namespace armnn_py {

// A box's number in the low half, below a key that falls as its score rises.
using Candidate = std::uint64_t;
inline Candidate candidate_of(std::uint64_t number, float score) { return sort_key(-score) << 32 | number; }
inline Size number_of(Candidate candidate) { return std::uint32_t(candidate); }

// Calls `visit` in ascending order, while that returns true. It is a quicksort that leaves the rest unsorted.
template <class Visit>
bool visit_in_order(Candidate* first, Candidate* end, const Visit& visit, int depth_left = 48) {
  if (end - first <= 12 || depth_left == 0) {
    std::sort(first, end);
    return std::all_of(first, end, visit);
  }
  const Candidate a = *first, b = first[(end - first) / 2], c = end[-1];
  const Candidate pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
  Candidate* middle = first;
  // Without a branch, which could not be predicted.
  for (Candidate* next = first; next < end; ++next) {
    const Candidate candidate = *next;
    *next = *middle, *middle = candidate;
    middle += candidate < pivot;
  }
  return visit_in_order(first, middle, visit, depth_left - 1) && visit_in_order(middle, end, visit, depth_left - 1);
}

inline Box box_of(const float* given, bool by_centres) {
  const float a = given[0], b = given[1], c = given[2], d = given[3];
  Box box = by_centres ? Box{b - d / 2, a - c / 2, b + d / 2, a + c / 2, 0}
                       : Box{a < c ? a : c, b < d ? b : d, a < c ? c : a, b < d ? d : b, 0};
  box.area = (box.bottom - box.top) * (box.right - box.left);
  return box;
}

inline constexpr Size box_fields = 5;

// A list in `box_fields` arrays of `room` floats each.
inline Boxes boxes_in(float* fields, Size room, Size count = 0) {
  return {fields, fields + room, fields + 2 * room, fields + 3 * room, fields + 4 * room, count};
}

inline void append(Boxes& boxes, const Box& box) {
  const Size i = boxes.count++;
  boxes.top[i] = box.top, boxes.left[i] = box.left, boxes.bottom[i] = box.bottom, boxes.right[i] = box.right;
  boxes.area[i] = box.area;
}

}  // namespace armnn_py
