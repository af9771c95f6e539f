// The operator that computes each element on its own. An output may be an input of the same shape and element size.
#pragma once

#include <utility>

#include "kernels/elementwise.hpp"
#include "operators/loop_nest.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct ElementStep {
  ElementOperation operation;
  ElementType result;
  std::vector<int> operands;  // values are numbered through the inputs, then through the steps' results
  Activation activation;
};

// Runs a list of steps on inputs that broadcast to `shape`; the last step gives the output.
//
// It works in blocks that stay in the first-level cache, so memory is passed over once however many steps there are.
// An input that is broadcast within a block is written out first, which leaves the kernels one long run even where the
// innermost axis is short.
class Elementwise final : public Operator {
 public:
  static constexpr int max_inputs = 12, max_steps = 128;
  using Input = std::pair<ElementType, std::vector<Size>>;  // with its own shape

  Elementwise(const Target& target, const std::vector<Size>& shape, const std::vector<Input>& inputs,
              const std::vector<ElementStep>& steps);
  Failure run(const Call& call) const override;

 private:
  using Nest = LoopNest<max_inputs>;
  struct Step {
    ElementKernel kernel;
    std::vector<int> operands;
    Activation activation;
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
