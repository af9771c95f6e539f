#include "operators/selection/suppress_boxes.hpp"

#include <cstring>
#include <numeric>

#include "kernels/selection.hpp"
#include "operators/core/sort_key.hpp"

namespace armnn_py {
namespace {

// A box's number in the low half, below a key that falls as its score rises.
using Candidate = std::uint64_t;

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

Box box_of(const float* given, bool by_centres) {
  const float a = given[0], b = given[1], c = given[2], d = given[3];
  Box box = by_centres ? Box{b - d / 2, a - c / 2, b + d / 2, a + c / 2, 0}
                       : Box{a < c ? a : c, b < d ? b : d, a < c ? c : a, b < d ? d : b, 0};
  box.area = (box.bottom - box.top) * (box.right - box.left);
  return box;
}

class SuppressBoxes final : public Operator {
 public:
  SuppressBoxes(const Target& target, const SuppressBoxesSpec& spec)
      : kernels_(kernels_for<SelectionKernels>(target)), spec_(spec) {
    const Size scores = product({spec.batch, spec.classes, spec.boxes});
    require(scores <= INT32_MAX, "there are 2^31 scores or more");
    require(spec.most >= 0 && spec.most <= spec.boxes, "more boxes are wanted than there are");
    lists_ = spec.most > 0 ? spec.batch * spec.classes : 0;
    variant = "suppress";
    input_bytes = {product({spec.batch, spec.boxes, 4, sizeof(float)}), product({scores, sizeof(float)}),
                   sizeof(float)};
    if (spec.has_lowest) input_bytes.push_back(sizeof(float));
    output_bytes = {sizeof(Size), product({lists_, spec.most, sizeof(std::int32_t)})};
    threads_ = int(std::clamp<Size>(lists_, 1, threads_for(target, double(scores))));
    counts_ = reserve<Size>(lists_);
    candidates_ = reserve<Candidate>(lists_ > 0 ? spec.boxes : 0, threads_);
    kept_ = reserve<float>(lists_ > 0 ? 5 * spec.most : 0, threads_);
  }

  Failure run(const Call& call) const override {
    const float overlap = *call.input(2);
    if (!(overlap >= 0 && overlap <= 1)) return "the threshold of the overlap is outside 0 to 1";
    std::int32_t* const positions = call.output<std::int32_t>(1);
    Size* const counts = counts_.of(call);
    parallel_for(threads_, lists_, [&](Size list, int worker) {
      counts[list] = suppress(call, list, worker, overlap, positions + list * spec_.most);
    });
    Size total = 0;
    for (Size list = 0; list < lists_; total += counts[list++]) {
      std::memmove(positions + total, positions + list * spec_.most, counts[list] * sizeof *positions);
    }
    std::fill(positions + total, positions + lists_ * spec_.most, 0);
    *call.output<Size>(0) = total;
    return nullptr;
  }

 private:
  // For one class of one sample. Returns how many positions it wrote.
  Size suppress(const Call& call, Size list, int worker, float overlap, std::int32_t* positions) const {
    const float* const boxes = call.input(0) + list / spec_.classes * spec_.boxes * 4;
    const float* const scores = call.input(1) + list * spec_.boxes;
    Candidate* const candidates = candidates_.of(call, worker);
    Size count = spec_.boxes;
    if (spec_.has_lowest) {
      count = kernels_.find_above(scores, count, *call.input(3), candidates);
    } else {
      std::iota(candidates, candidates + count, 0);
    }
    for (Size i = 0; i < count; ++i) candidates[i] |= sort_key(-scores[candidates[i]]) << 32;

    float* const fields = kept_.of(call, worker);
    const Size most = spec_.most;
    Boxes kept{fields, fields + most, fields + 2 * most, fields + 3 * most, fields + 4 * most, 0};
    visit_in_order(candidates, candidates + count, [&](Candidate candidate) {
      const Size number = std::uint32_t(candidate);
      const Box box = box_of(boxes + 4 * number, spec_.by_centres);
      if (kernels_.overlaps(box, kept, overlap)) return true;
      const Size i = kept.count++;
      kept.top[i] = box.top, kept.left[i] = box.left, kept.bottom[i] = box.bottom, kept.right[i] = box.right;
      kept.area[i] = box.area;
      positions[i] = std::int32_t(list * spec_.boxes + number);
      return kept.count < most;
    });
    return kept.count;
  }

  const SelectionKernels& kernels_;
  SuppressBoxesSpec spec_;
  Size lists_;
  int threads_;
  Scratch<Size> counts_;
  Scratch<Candidate> candidates_;
  Scratch<float> kept_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const SuppressBoxesSpec& spec) {
  return std::make_shared<SuppressBoxes>(target, spec);
}

}  // namespace armnn_py
