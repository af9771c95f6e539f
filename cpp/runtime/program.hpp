// A recipe made ready for one target. All that depends on no open size is done here, once: those operators are built
// and their weights packed. Any number of threads may run a program at once, each in an Execution of its own.
#pragma once

#include "runtime/packing.hpp"
#include "runtime/registry.hpp"
#include "runtime/stages.hpp"

namespace armnn_py {

class Program {
 public:
  // A spec's operator at some sizes.
  struct Built {
    OperatorPointer op;
    OperatorPointer whole;  // the same, but it runs any packer itself
  };

  Program(Recipe recipe, const Target& target, std::shared_ptr<MemoryLimit> limit);

  Built build(Size step, SizeValues sizes) const;
  // Null unless the step's operator has a packer, and its weights are constant.
  const std::byte* packed_for(Size step, const Operator& op) const;
  // Of all the constants that it holds, packed or not.
  Size constant_bytes() const;

  const Recipe& recipe() const { return recipe_; }
  const Stages& stages() const { return stages_; }
  const MemoryLimit& limit() const { return *limit_; }
  // For each spec of a stage, empty unless it is the same at all sizes.
  const std::vector<Built>& fixed(Size stage) const { return fixed_[stage]; }

 private:
  void drop_packed_constants();

  Recipe recipe_;
  const Stages stages_;
  const Target target_;
  const std::shared_ptr<MemoryLimit> limit_;
  std::vector<const OperatorKind*> kinds_;  // by step
  std::vector<std::vector<Built>> fixed_;
  std::vector<const std::byte*> packed_ahead_;  // by step
  mutable PackedWeights packed_;
};

// Throws unless the step has as many operands as its operator, and each lies within its buffer.
template <class BytesIn>
void check_extents(std::span<const Recipe::Operand> operands, std::span<const Size> needed, SizeValues sizes,
                   BytesIn bytes_in) {
  require(operands.size() == needed.size(), "a step has the wrong number of operands");
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Size offset = operands[i].offset_bytes.in(sizes);
    require(needed[i] == 0 || (needed[i] > 0 && offset >= 0 && needed[i] <= bytes_in(operands[i].buffer) - offset),
            "a step reaches outside its buffer");
  }
}

}  // namespace armnn_py
