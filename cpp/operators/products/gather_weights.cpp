#include "operators/products/gather_weights.hpp"

#include "operators/movement/index_walk.hpp"

namespace armnn_py {
namespace {

class GatherWeights final : public Operator {
 public:
  GatherWeights(const Target& target, const GatherWeightsSpec& spec)
      : kernels_(kernels_for<NarrowKernels>(target)), spec_(spec) {
    kept_inputs = all_inputs;
    variant = "widen";
    input_bytes = {product({spec.count, sizeof(Size)})};
    spec.weights.add_extents(input_bytes);
    output_bytes = {product({spec.count, spec.weights.depth, 4})};
    threads_ = int(std::clamp<Size>(spec.count, 1, threads_for(target, double(output_bytes[0]))));
    panel_ = reserve<float>(product({spec.weights.depth, panel_width}), threads_);
  }

  Failure run(const Call& call) const override {
    const NarrowMatrix matrix = spec_.weights.in(call, 1);
    const Size *const indices = call.input<Size>(0), columns = spec_.weights.columns;
    const auto is_inside = [=](Size index) { return index >= -columns && index < columns; };
    if (!std::all_of(indices, indices + spec_.count, is_inside)) return IndexWalk::out_of_range;
    parallel_for(threads_, spec_.count, [&](Size i, int worker) {
      float *const output = call.output(0) + i * matrix.depth, *const panel = panel_.of(call, worker);
      const Size column = (indices[i] + columns) % columns, lane = column % panel_width;
      kernels_.widen(matrix, column - lane, panel);
      for (Size k = 0; k < matrix.depth; ++k) output[k] = panel[k * panel_width + lane];
    });
    return nullptr;
  }

 private:
  const NarrowKernels& kernels_;
  GatherWeightsSpec spec_;
  int threads_;
  Scratch<float> panel_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const GatherWeightsSpec& spec) {
  return new_operator<GatherWeights>(target, spec);
}

}  // namespace armnn_py
