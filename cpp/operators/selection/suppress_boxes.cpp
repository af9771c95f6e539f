#include "operators/selection/suppress_boxes.hpp"

#include <cstring>
#include <numeric>

#include "operators/selection/candidates.hpp"

namespace armnn_py {
namespace {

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
    kept_ = reserve<float>(lists_ > 0 ? box_fields * spec.most : 0, threads_);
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
    for (Size i = 0; i < count; ++i) candidates[i] = candidate_of(candidates[i], scores[candidates[i]]);

    Boxes kept = boxes_in(kept_.of(call, worker), spec_.most);
    visit_in_order(candidates, candidates + count, [&](Candidate candidate) {
      const Size number = number_of(candidate);
      const Box box = box_of(boxes + 4 * number, spec_.by_centres);
      if (kernels_.overlaps(box, kept, overlap)) return true;
      positions[kept.count] = std::int32_t(list * spec_.boxes + number);
      append(kept, box);
      return kept.count < spec_.most;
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
  return new_operator<SuppressBoxes>(target, spec);
}

}  // namespace armnn_py
