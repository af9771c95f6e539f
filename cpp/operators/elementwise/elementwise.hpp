// The operator that computes each element on its own. An output may be an input of the same shape and element size.
#pragma once

#include "kernels/elementwise.hpp"
#include "operators/core/loop_nest.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct ElementInput {
  ElementType type;
  Sizes shape;
  ARMNN_FIELDS(ElementInput, type, shape);
};

struct ElementStep {
  ElementOperation operation;
  ElementType result;
  std::vector<int> operands;  // values are numbered through the inputs, then through the steps' results
  // As in ElementOptions.
  ActivationFunction function = ActivationFunction::none;
  double a, b;
  std::optional<Coding> coding;
  ARMNN_FIELDS(ElementStep, operation, result, operands, function, a, b, coding);
};

// Runs a list of steps on inputs that broadcast to `shape`; the last step gives the output.
//
// It works in blocks that stay in the first-level cache, so memory is passed over once however many steps there are.
// An input that is broadcast within a block is written out first, which leaves the kernels one long run even where the
// innermost axis is short.
struct ElementwiseSpec {
  using Operator = class Elementwise;
  Sizes shape;
  std::vector<ElementInput> inputs;
  std::vector<ElementStep> steps;
  ARMNN_FIELDS(ElementwiseSpec, shape, inputs, steps);
};

class Elementwise final : public Operator {
 public:
  static constexpr int max_inputs = 12, max_steps = 128;

  Elementwise(const Target& target, const ElementwiseSpec& spec);
  Failure run(const Call& call) const override;

 private:
  using Nest = LoopNest<max_inputs>;
  struct Step {
    ElementKernel kernel;
    std::vector<int> operands;
    ElementOptions options;
    int buffer;
  };
  // What an input's buffer holds, so that the next block need not write it again.
  struct Written {
    const std::byte* source;
    Size rows;
  };

  int plan_steps(const std::vector<ElementStep>& steps);
  void run_blocks(const Call& call, Size first, Size end, std::byte* buffers) const;
  ElementRun::Operand operand_for(int input, const std::byte* source, const Blocking::Block& block, std::byte* buffer,
                                  Written& written) const;

  const ElementwiseKernels& kernels_;
  std::vector<ElementType> types_;  // of each value
  std::vector<Step> steps_;
  Nest outer_;
  Nest::Loop rows_, columns_;
  Blocking blocking_;
  Size buffer_bytes_;
  Scratch<std::byte> buffers_;
  int threads_;
};

}  // namespace armnn_py
