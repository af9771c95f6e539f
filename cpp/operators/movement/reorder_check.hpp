// Refuses a quantised reorder unless each bool of its input is true. It has no output.
#pragma once

#include <algorithm>

#include "runtime/operator.hpp"

namespace armnn_py {

struct ReorderCheckSpec {
  using Operator = class ReorderCheck;
  Size count;
  bool of_scales;  // the bools say that the scales are the expected ones, or else that the floats are whole
  ARMNN_FIELDS(ReorderCheckSpec, count, of_scales);
};

class ReorderCheck final : public Operator {
 public:
  ReorderCheck(const Target&, const ReorderCheckSpec& spec) : of_scales_(spec.of_scales) {
    variant = "check";
    input_bytes = {product({spec.count})};
  }

  Failure run(const Call& call) const override {
    if (std::count(call.inputs[0], call.inputs[0] + input_bytes[0], std::byte(0)) == 0) return nullptr;
    if (of_scales_) {
      return "the scales contradict the quantisations; expected the input's scale over the output's, or no scales";
    }
    return "compensated weights take floats as whole steps, and some are not whole; for real values, give the "
           "reciprocals of the quantisation's scales as scales";
  }

 private:
  bool of_scales_;
};

}  // namespace armnn_py
