// A list of operators over numbered buffers, run in one call.
#pragma once

#include <memory>
#include <span>

#include "runtime/operator.hpp"

namespace armnn_py {

struct Operand {
  Size buffer;
  Size offset_bytes;
};

struct Step {
  std::shared_ptr<const Operator> op;
  std::vector<Operand> inputs, outputs;
  Size scratch_offset_bytes;
};

// Buffers are numbered in this order: the scratch, the inputs, the outputs, the constants.
class Program {
 public:
  // Throws unless every step stays within its buffers and writes only to outputs and scratch.
  Program(Size scratch_bytes, std::vector<Size> input_bytes, std::vector<Size> output_bytes,
          std::vector<std::span<const std::byte>> constants, std::vector<Step> steps);

  // `pointers` has `pointer_count()` entries, and begins with the scratch, the inputs and the outputs.
  // The caller holds a StandardFloatMode.
  Failure run_step(Size step, std::byte** pointers) const;

  Size pointer_count() const { return callers_buffers_ + most_operands_; }
  Size step_count() const { return std::ssize(steps_); }

  const Size scratch_bytes;
  const std::vector<Size> input_bytes, output_bytes;

 private:
  Size bytes_in(Size buffer) const;
  void check(const std::vector<Operand>& operands, const std::vector<Size>& needed_bytes) const;

  std::vector<std::span<const std::byte>> constants_;
  std::vector<Step> steps_;
  Size callers_buffers_, most_operands_ = 0;
};

}  // namespace armnn_py
