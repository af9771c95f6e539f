#include "operators/reductions/top_k.hpp"

#include "operators/core/by_number_type.hpp"
#include "operators/core/sort_key.hpp"

namespace armnn_py {
namespace {

// Candidates sort by key, and then by index.
using Candidate = std::pair<std::uint64_t, Size>;

void keep_first(Candidate* candidates, Size count, Size k) {
  std::nth_element(candidates, candidates + k - 1, candidates + count);
}

template <class T>
class TopK final : public Operator {
 public:
  TopK(const Target& target, AxisView view, Size k, bool largest) : view_(view), k_(k), flip_(largest ? -1 : 0) {
    require(k > 0 && k <= view.length, "k is outside the axis");
    const Size lines = product({view.outer, view.inner});
    variant = "select";
    input_bytes = {product({lines, view.length, sizeof(T)})};
    output_bytes = {product({lines, k, sizeof(T)}), product({lines, k, sizeof(std::int64_t)})};
    threads_ = threads_for(target, 4.0 * double(lines * view.length));
    candidates_ = reserve<Candidate>(product({2, k}), threads_);
  }

  Failure run(const Call& call) const override {
    const Size step = view_.inner;
    parallel_for(threads_, view_.outer * step, [&](Size line, int worker) {
      const T* input = call.input<T>(0) + line / step * view_.length * step + line % step;
      Candidate* best = candidates_.of(call, worker);
      select(input, best);
      for (Size i = 0, offset = line / step * k_ * step + line % step; i < k_; ++i, offset += step) {
        call.output<T>(0)[offset] = input[best[i].second * step];
        call.output<std::int64_t>(1)[offset] = best[i].second;
      }
    });
    return nullptr;
  }

 private:
  // Whenever 2k candidates have gathered, the worse half goes, and the worst that stays is the bar for later ones.
  void select(const T* input, Candidate* best) const {
    Size count = 0;
    std::uint64_t bar = UINT64_MAX;
    for (Size i = 0; i < view_.length; ++i) {
      const std::uint64_t key = sort_key(input[i * view_.inner]) ^ flip_;
      if (key >= bar && count >= k_) continue;
      best[count++] = {key, i};
      if (count < 2 * k_) continue;
      keep_first(best, count, k_);
      count = k_;
      bar = best[k_ - 1].first;
    }
    keep_first(best, count, k_);
    std::sort(best, best + k_);
  }

  AxisView view_;
  Size k_;
  std::uint64_t flip_;
  int threads_;
  Scratch<Candidate> candidates_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const TopKSpec& spec) {
  return by_number_type(spec.type, [&]<class T>(T) -> OperatorPointer {
    return std::make_shared<TopK<T>>(target, spec.view, spec.k, spec.largest);
  });
}

}  // namespace armnn_py
