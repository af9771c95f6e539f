// Several operators as one. Each has one input and one output, and reads what the one before it wrote.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

class Chain final : public Operator {
 public:
  static OperatorPointer of(std::vector<OperatorPointer> links) {
    return links.size() == 1 ? links[0] : new_operator<Chain>(std::move(links));
  }

  explicit Chain(std::vector<OperatorPointer> links) : links_(std::move(links)) {
    input_bytes = links_.front()->input_bytes, output_bytes = links_.back()->output_bytes;
    Size result_bytes[2] = {}, most_scratch = 0;
    for (std::size_t i = 0; i < links_.size(); ++i) {
      variant += (i > 0 ? "+" : "") + links_[i]->variant;
      most_scratch = std::max(most_scratch, links_[i]->scratch_bytes);
      if (i + 1 < links_.size()) result_bytes[i % 2] = std::max(result_bytes[i % 2], links_[i]->output_bytes[0]);
    }
    for (int i : {0, 1}) results_[i] = reserve<std::byte>(result_bytes[i]);
    scratch_ = reserve<std::byte>(most_scratch);
  }

  Failure run(const Call& call) const override {
    std::byte* input = call.inputs[0];
    for (std::size_t i = 0; i < links_.size(); ++i) {
      std::byte* const output = i + 1 < links_.size() ? results_[i % 2].of(call) : call.outputs[0];
      if (const Failure failure = links_[i]->run({&input, &output, scratch_.of(call)})) return failure;
      input = output;
    }
    return nullptr;
  }

 private:
  std::vector<OperatorPointer> links_;
  Scratch<std::byte> results_[2], scratch_;  // the links write the two results in turn
};

}  // namespace armnn_py
