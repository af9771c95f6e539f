#include "operators/elementwise/rotate_pairs.hpp"

#include "kernels/attention.hpp"
#include "operators/core/loop_nest.hpp"

namespace armnn_py {
namespace {

class RotatePairs final : public Operator {
 public:
  RotatePairs(const Target& target, const RotatePairsSpec& spec)
      : kernels_(kernels_for<AttentionKernels>(target)),
        outer_(spec.shape, {spec.table_strides}),
        size_(spec.head_size),
        rotation_{spec.pairs, spec.is_interleaved, spec.has_full_tables ? spec.pairs : 0} {
    require(spec.pairs > 0 && spec.pairs <= size_ / 2, "the pairs do not fit in a head");
    require(!spec.is_interleaved || !spec.has_full_tables, "interleaved pairs have one entry each");
    variant = "rotate";
    output_bytes = {product({outer_.count(), size_, 4})};
    const Size table_bytes = product({sum({outer_.extent(0) - 1, spec.pairs, rotation_.partner_offset}), 4});
    input_bytes = {output_bytes[0], table_bytes, table_bytes};
    threads_ = threads_for(target, double(output_bytes[0]) / 8);
    inner_ = outer_.take_innermost();
  }

  Failure run(const Call& call) const override {
    const Size count = outer_.count(), share = ceil_div(count, threads_), turned = 2 * rotation_.pairs;
    parallel_for(threads_, ceil_div(count, share), [&](Size task, int) {
      for (Size outer = task * share; outer < std::min(count, (task + 1) * share); ++outer) {
        Size entry = outer_.offsets_at(outer)[0], place = outer * inner_.count * size_;
        for (Size i = 0; i < inner_.count; ++i, entry += inner_.strides[0], place += size_) {
          const float* const input = call.input(0) + place;
          float* const output = call.output(0) + place;
          kernels_.rotate(rotation_, input, call.input(1) + entry, call.input(2) + entry, output);
          std::copy(input + turned, input + size_, output + turned);
        }
      }
    });
    return nullptr;
  }

 private:
  const AttentionKernels& kernels_;
  LoopNest<1> outer_;
  LoopNest<1>::Loop inner_;
  Size size_;
  Rotation rotation_;
  int threads_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const RotatePairsSpec& spec) {
  return new_operator<RotatePairs>(target, spec);
}

}  // namespace armnn_py
