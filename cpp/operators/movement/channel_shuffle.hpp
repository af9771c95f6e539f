// Deals out the channels of some groups in turn: [outer, groups, channels, inner] to [outer, channels, groups, inner].
#pragma once

#include <bit>

#include "kernels/copy.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct ChannelShuffleSpec {
  using Operator = class ChannelShuffle;
  Size element_bytes, outer, groups, channels_per_group, inner;
  ARMNN_FIELDS(ChannelShuffleSpec, element_bytes, outer, groups, channels_per_group, inner);
};

class ChannelShuffle final : public Operator {
 public:
  ChannelShuffle(const Target& target, const ChannelShuffleSpec& spec)
      : kernels_(kernels_for<CopyKernels>(target)), spec_(spec) {
    require(std::has_single_bit(std::uint64_t(spec.element_bytes)) && spec.element_bytes <= 8,
            "elements have 1, 2, 4 or 8 bytes");
    const Size bytes = product({spec.outer, spec.groups, spec.channels_per_group, spec.inner, spec.element_bytes});
    input_bytes = output_bytes = {bytes};
    rows_ = bytes > 0 ? spec.outer * spec.channels_per_group : 0;
    threads_ = threads_for(target, double(bytes) / 12);
    variant = "shuffle";
  }

  Failure run(const Call& call) const override {
    const Size share = std::max<Size>(ceil_div(rows_, threads_), 1);
    parallel_for(threads_, ceil_div(rows_, share), [&](Size task, int) {
      kernels_.shuffle(call.inputs[0], call.outputs[0], spec_.element_bytes, spec_.groups, spec_.channels_per_group,
                       spec_.inner, task * share, std::min(rows_, (task + 1) * share));
    });
    return nullptr;
  }

 private:
  const CopyKernels& kernels_;
  ChannelShuffleSpec spec_;
  Size rows_;  // each has one channel of every group
  int threads_;
};

}  // namespace armnn_py
