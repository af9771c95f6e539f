#include "operators/selection/detect_boxes.hpp"

#include "operators/selection/candidates.hpp"

namespace armnn_py {
namespace {

// One sample's part of the tensors. `scores` starts at the first class.
struct Sample {
  const float *codes, *scores, *anchors;
  float *boxes, *classes, *chosen_scores;

  void write(Size entry, const Box& box, Size kind, float score) const {
    const float corners[] = {box.top, box.left, box.bottom, box.right};
    std::copy_n(corners, 4, boxes + 4 * entry);
    classes[entry] = float(kind), chosen_scores[entry] = score;
  }
};

class DetectBoxes final : public Operator {
 public:
  DetectBoxes(const Target& target, const DetectBoxesSpec& spec)
      : kernels_(kernels_for<SelectionKernels>(target)),
        spec_(spec),
        scales_{spec.scale_y, spec.scale_x, spec.scale_h, spec.scale_w},
        entries_(product({spec.most, spec.labels})) {
    const Size scores = product({spec.anchors, spec.columns});
    require(scores <= INT32_MAX, "a sample has 2^31 scores or more");
    require(spec.code_size >= 4 && spec.classes > 0 && spec.classes <= spec.columns, "the inputs are too narrow");
    require(spec.labels > 0 && spec.most_of_a_class >= 0 && spec.overlap >= 0, "a limit is out of range");
    const bool by_class = spec.most_of_a_class > 0;
    room_ = std::min({spec.most, spec.anchors, by_class ? spec.most_of_a_class : spec.most});
    variant = by_class ? "regular" : "fast";
    input_bytes = {product({spec.batch, spec.anchors, spec.code_size, sizeof(float)}),
                   product({spec.batch, scores, sizeof(float)}), product({spec.anchors, 4, sizeof(float)})};
    const Size entry_bytes = product({spec.batch, entries_, sizeof(float)});
    output_bytes = {product({entry_bytes, 4}), entry_bytes, entry_bytes, product({spec.batch, sizeof(float)})};
    threads_ = int(std::clamp<Size>(spec.batch, 1, threads_for(target, double(spec.batch) * double(scores))));
    candidates_ = reserve<Candidate>(by_class ? scores : spec.anchors, threads_);
    kept_ = reserve<float>(product({by_class ? spec.classes : 1, box_fields, room_}), threads_);
    counts_ = reserve<Size>(by_class ? spec.classes : 0, threads_);
    maxima_ = reserve<float>(by_class ? 0 : spec.anchors, threads_);
    labels_ = reserve<Candidate>(by_class ? 0 : spec.classes, threads_);
  }

  Failure run(const Call& call) const override {
    parallel_for(threads_, spec_.batch, [&](Size index, int worker) {
      const Sample sample{call.input(0) + index * spec_.anchors * spec_.code_size,
                          call.input(1) + index * spec_.anchors * spec_.columns + (spec_.columns - spec_.classes),
                          call.input(2),
                          call.output(0) + index * entries_ * 4,
                          call.output(1) + index * entries_,
                          call.output(2) + index * entries_};
      for (Size entry = 0; entry < entries_; ++entry) sample.write(entry, {}, 0, 0);
      const Size count = room_ == 0                  ? 0
                         : spec_.most_of_a_class > 0 ? by_class(call, worker, sample)
                                                     : by_anchor(call, worker, sample);
      call.output(3)[index] = float(count);
    });
    return nullptr;
  }

 private:
  Box decoded(const Sample& sample, Size anchor) const {
    return kernels_.decoded(sample.codes + anchor * spec_.code_size, sample.anchors + anchor * 4, scales_);
  }

  Size by_anchor(const Call& call, int worker, const Sample& sample) const {
    float* const maxima = maxima_.of(call, worker);
    Candidate *const candidates = candidates_.of(call, worker), *const labels = labels_.of(call, worker);
    kernels_.row_maxima(sample.scores, spec_.anchors, spec_.columns, spec_.classes, maxima);
    const Size count = kernels_.find_above(maxima, spec_.anchors, float(spec_.lowest), candidates);
    for (Size i = 0; i < count; ++i) candidates[i] = candidate_of(candidates[i], maxima[candidates[i]]);

    Boxes kept = boxes_in(kept_.of(call, worker), room_);
    visit_in_order(candidates, candidates + count, [&](Candidate candidate) {
      const Size anchor = number_of(candidate);
      const Box box = decoded(sample, anchor);
      if (kernels_.overlaps(box, kept, float(spec_.overlap))) return true;
      const float* const scores = sample.scores + anchor * spec_.columns;
      for (Size kind = 0; kind < spec_.classes; ++kind) labels[kind] = candidate_of(kind, scores[kind]);
      const Size wanted = std::min(spec_.labels, spec_.classes);
      std::partial_sort(labels, labels + wanted, labels + spec_.classes);
      for (Size i = 0; i < wanted; ++i) {
        sample.write(kept.count * spec_.labels + i, box, number_of(labels[i]), scores[number_of(labels[i])]);
      }
      append(kept, box);
      return kept.count < room_;
    });
    return kept.count;
  }

  // Taking all classes in one order gives what suppressing each, and then merging them, would.
  Size by_class(const Call& call, int worker, const Sample& sample) const {
    Candidate *const candidates = candidates_.of(call, worker), *end = candidates;
    for (Size anchor = 0; anchor < spec_.anchors; ++anchor) {
      const float* const scores = sample.scores + anchor * spec_.columns;
      for (Size left = kernels_.find_above(scores, spec_.classes, float(spec_.lowest), end); left > 0; --left, ++end) {
        *end = candidate_of(*end * spec_.anchors + anchor, scores[*end]);
      }
    }

    Size* const counts = counts_.of(call, worker);
    std::fill_n(counts, spec_.classes, 0);
    const Size most = std::min(spec_.most, spec_.classes * room_);
    Size total = 0;
    visit_in_order(candidates, end, [&](Candidate candidate) {
      const Size kind = number_of(candidate) / spec_.anchors, anchor = number_of(candidate) % spec_.anchors;
      if (counts[kind] == room_) return true;
      Boxes kept = boxes_in(kept_.of(call, worker) + kind * box_fields * room_, room_, counts[kind]);
      const Box box = decoded(sample, anchor);
      if (kernels_.overlaps(box, kept, float(spec_.overlap))) return true;
      append(kept, box);
      counts[kind] = kept.count;
      sample.write(total, box, kind, sample.scores[anchor * spec_.columns + kind]);
      return ++total < most;
    });
    return total;
  }

  const SelectionKernels& kernels_;
  DetectBoxesSpec spec_;
  double scales_[4];
  Size entries_, room_;  // `room_` is the most boxes that one list may keep
  int threads_;
  Scratch<Candidate> candidates_, labels_;
  Scratch<float> kept_, maxima_;
  Scratch<Size> counts_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const DetectBoxesSpec& spec) {
  return new_operator<DetectBoxes>(target, spec);
}

}  // namespace armnn_py
