#include "operators/reductions/top_k.hpp"

#include "operators/core/by_number_type.hpp"
#include "operators/core/sort_key.hpp"

namespace armnn_py {
namespace {

// Candidates sort by key, and then by index.
using Candidate = std::pair<std::uint64_t, Size>;

__attribute__((noinline)) void keep_first(Candidate* candidates, Size count, Size k) {
  std::nth_element(candidates, candidates + k - 1, candidates + count);
}

__attribute__((noinline)) void sort_first(Candidate* candidates, Size count, Size k) {
  keep_first(candidates, count, k);
  std::sort(candidates, candidates + k);
}

// Finds the best `k` of one line, and writes their values. Whenever 2k candidates have gathered, the worse half goes,
// and the worst that stays is the bar for later ones.
template <class T>
void select_line(const TopKSpec& spec, const std::byte* line, Candidate* best, std::byte* values) {
  const T* const input = reinterpret_cast<const T*>(line);
  const Size k = spec.k, length = spec.view.length, step = spec.view.inner;
  const std::uint64_t flip = spec.largest ? -1 : 0;
  Size count = 0;
  std::uint64_t bar = UINT64_MAX;
  for (Size i = 0; i < length; ++i) {
    const std::uint64_t key = sort_key(input[i * step]) ^ flip;
    if (key >= bar && count >= k) continue;
    best[count++] = {key, i};
    if (count < 2 * k) continue;
    keep_first(best, count, k);
    count = k;
    bar = best[k - 1].first;
  }
  sort_first(best, count, k);
  for (Size i = 0; i < k; ++i) reinterpret_cast<T*>(values)[i * step] = input[best[i].second * step];
}

class TopK final : public Operator {
 public:
  TopK(const Target& target, const TopKSpec& spec)
      : spec_(spec), select_(by_number_type(spec.type, []<class T>(T) { return select_line<T>; })) {
    const AxisView& view = spec.view;
    require(spec.k > 0 && spec.k <= view.length, "k is outside the axis");
    const Size lines = product({view.outer, view.inner}), bytes = bytes_of(spec.type);
    variant = "select";
    input_bytes = {product({lines, view.length, bytes})};
    output_bytes = {product({lines, spec.k, bytes}), product({lines, spec.k, sizeof(std::int64_t)})};
    threads_ = threads_for(target, 4.0 * double(lines * view.length));
    candidates_ = reserve<Candidate>(product({2, spec.k}), threads_);
  }

  Failure run(const Call& call) const override {
    const Size step = spec_.view.inner, bytes = bytes_of(spec_.type);
    parallel_for(threads_, spec_.view.outer * step, [&](Size line, int worker) {
      const Size from = line / step * spec_.view.length * step + line % step;
      const Size to = line / step * spec_.k * step + line % step;
      Candidate* const best = candidates_.of(call, worker);
      select_(spec_, call.inputs[0] + from * bytes, best, call.outputs[0] + to * bytes);
      for (Size i = 0; i < spec_.k; ++i) call.output<std::int64_t>(1)[to + i * step] = best[i].second;
    });
    return nullptr;
  }

 private:
  TopKSpec spec_;
  decltype(&select_line<float>) select_;
  int threads_;
  Scratch<Candidate> candidates_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const TopKSpec& spec) { return new_operator<TopK>(target, spec); }

}  // namespace armnn_py
