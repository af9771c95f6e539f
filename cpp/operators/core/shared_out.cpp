#include "operators/core/shared_out.hpp"

namespace armnn_py {
namespace {

constexpr Size task_elements = 16 * 1024;

struct SharedOut final : Operator {
  SharedOut(int threads, Size count, Size share, ShareBody body)
      : threads(threads), count(count), share(share), body(std::move(body)) {}

  Failure run(const Call& call) const override {
    parallel_for(threads, ceil_div(count, share),
                 [&](Size task, int) { body(call, task * share, std::min(task * share + share, count)); });
    return nullptr;
  }

  int threads;
  Size count, share;
  ShareBody body;
};

}  // namespace

std::shared_ptr<Operator> shared_out(const Target& target, const char* variant, std::vector<Size> input_bytes,
                                     Size output_bytes, Size count, Size elements, double cycles_per_element,
                                     ShareBody body) {
  const int threads = byte_threads_for(target, double(count) * double(elements) * cycles_per_element);
  // Equal shares, so that each thread tends to get the part that it wrote in the layer before.
  const Size tasks = round_up(ceil_div(count, ceil_div(task_elements, std::max<Size>(elements, 1))), threads);
  const Size share = round_up(ceil_div(count, std::max<Size>(tasks, 1)), elements == 1 ? cache_line : 1);
  auto result = std::make_shared<SharedOut>(threads, count, std::max<Size>(share, 1), std::move(body));
  result->variant = variant;
  result->input_bytes = std::move(input_bytes);
  result->output_bytes = {output_bytes};
  return result;
}

}  // namespace armnn_py
