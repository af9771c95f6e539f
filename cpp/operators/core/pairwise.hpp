// The frame of the quantised operators with two operands that broadcast.
#pragma once

#include "operators/core/loop_nest.hpp"
#include "operators/core/shared_out.hpp"

namespace armnn_py {

// How two operands broadcast to their result.
struct Broadcast {
  Sizes shape, left_strides, right_strides;
  ARMNN_FIELDS(Broadcast, shape, left_strides, right_strides);
};

// An operator that calls body(call, pairs) for each run along which the operands step evenly.
template <class Input, class Output, class Body>
std::shared_ptr<Operator> pairwise(const Target& target, const char* variant, const Broadcast& broadcast,
                                   double cycles_per_pair, Body body) {
  LoopNest<2> nest(broadcast.shape, {broadcast.left_strides, broadcast.right_strides});
  const std::vector<Size> input_bytes{product({nest.extent(0), sizeof(Input)}),
                                      product({nest.extent(1), sizeof(Input)})};
  const Size count = nest.count();
  const auto run = nest.take_innermost();
  require(run.strides[0] <= 1 && run.strides[1] <= 1, "an operand is not contiguous");
  const auto share = [=](const Call& call, Size first, Size end) {
    for (Size length; first < end; first += length) {
      const Size along = first % run.count;
      const auto [left, right] = nest.offsets_at(first / run.count);
      length = std::min(run.count - along, end - first);
      body(call,
           {call.input<Input>(0) + left + along * run.strides[0], call.input<Input>(1) + right + along * run.strides[1],
            run.strides[0], run.strides[1], call.output<Output>(0) + first, length});
    }
  };
  return shared_out(target, variant, input_bytes, product({count, sizeof(Output)}), count, 1, cycles_per_pair, share);
}

}  // namespace armnn_py
