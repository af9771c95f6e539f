#include "operators/selection/decay_boxes.hpp"

#include "operators/selection/candidates.hpp"

namespace armnn_py {
namespace {

struct Waiting {
  float score;
  std::int32_t number, seen;  // how many of the kept boxes its score accounts for
  bool is_kept;
};

// A binary heap. It settles the order of equal scores, which the standard library's would leave to the platform.
struct Queue {
  Waiting* entries;
  Size count = 0;

  void push(Waiting entry) { lift(count++, entry); }

  Waiting pop() {
    const Waiting best = entries[0], last = entries[--count];
    Size hole = 0;
    for (Size child = 1; child < count; hole = child, child = 2 * child + 1) {
      child += child + 1 < count && !(entries[child + 1].score < entries[child].score);
      entries[hole] = entries[child];
    }
    lift(hole, last);
    return best;
  }

  void lift(Size hole, Waiting entry) {
    for (; hole > 0 && entries[(hole - 1) / 2].score < entry.score; hole = (hole - 1) / 2) {
      entries[hole] = entries[(hole - 1) / 2];
    }
    entries[hole] = entry;
  }
};

class DecayBoxes final : public Operator {
 public:
  DecayBoxes(const Target& target, const DecayBoxesSpec& spec)
      : kernels_(kernels_for<SelectionKernels>(target)), spec_(spec), room_(std::min(spec.boxes, spec.most)) {
    require(spec.boxes <= INT32_MAX, "there are 2^31 boxes or more");
    variant = "decay";
    input_bytes = {product({spec.boxes, 4, sizeof(float)}), product({spec.boxes, sizeof(float)}), sizeof(float),
                   sizeof(float), sizeof(float)};
    output_bytes = {product({spec.most, sizeof(std::int32_t)}), product({spec.most, sizeof(float)}),
                    sizeof(std::int32_t)};
    above_ = reserve<std::uint64_t>(spec.boxes);
    queue_ = reserve<Waiting>(spec.boxes);
    kept_ = reserve<float>(box_fields * room_);
  }

  Failure run(const Call& call) const override {
    const float *const scores = call.input(1), overlap = *call.input(2), lowest = *call.input(3),
                       sigma = *call.input(4);
    if (!(overlap >= 0 && overlap <= 1)) return "the threshold of the overlap is outside 0 to 1";
    if (!(sigma >= 0)) return "sigma is not 0 or more";
    // An overlap that reaches the threshold exceeds the float below it.
    const float passing = overlap == 0 ? 0 : std::bit_cast<float>(std::bit_cast<std::int32_t>(overlap) - 1);
    std::int32_t* const numbers = call.output<std::int32_t>(0);
    std::fill_n(numbers, spec_.most, 0);
    std::fill_n(call.output(1), spec_.most, 0);

    Queue queue{queue_.of(call)};
    std::uint64_t* const above = above_.of(call);
    const Size candidates = kernels_.find_above(scores, spec_.boxes, lowest, above);
    for (Size i = 0; i < candidates; ++i) queue.push({scores[above[i]], std::int32_t(above[i]), 0, false});

    Boxes kept = boxes_in(kept_.of(call), room_);
    const Size most = overlap == 0 ? std::min<Size>(room_, 1) : room_;
    while (kept.count < most && queue.count > 0) {
      const Waiting next = queue.pop();
      if (next.is_kept) continue;
      const Box box = box_of(call.input(0) + 4 * Size(next.number), false);
      const Boxes unseen = boxes_in(kept_.of(call) + next.seen, room_, kept.count - next.seen);
      if (kernels_.overlaps(box, unseen, passing)) continue;
      const float score = sigma > 0 ? kernels_.decayed(next.score, box, unseen, -0.5f / sigma) : next.score;
      const bool is_kept = score == next.score;
      // A kept box queues again too, as in LiteRT, so that equal scores come in the same order as there.
      if (score > lowest) queue.push({score, next.number, std::int32_t(kept.count), is_kept});
      if (!is_kept) continue;
      numbers[kept.count] = next.number, call.output(1)[kept.count] = score;
      append(kept, box);
    }
    *call.output<std::int32_t>(2) = std::int32_t(kept.count);
    return nullptr;
  }

 private:
  const SelectionKernels& kernels_;
  DecayBoxesSpec spec_;
  Size room_;
  Scratch<std::uint64_t> above_;
  Scratch<Waiting> queue_;
  Scratch<float> kept_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const DecayBoxesSpec& spec) {
  return new_operator<DecayBoxes>(target, spec);
}

}  // namespace armnn_py
