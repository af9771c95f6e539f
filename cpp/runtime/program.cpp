#include "runtime/program.hpp"

namespace armnn_py {

Program::Program(Size scratch_size, std::vector<Size> input_sizes, std::vector<Size> output_sizes,
                 std::vector<std::span<const std::byte>> constants, std::vector<Step> steps)
    : scratch_bytes(scratch_size),
      input_bytes(std::move(input_sizes)),
      output_bytes(std::move(output_sizes)),
      constants_(std::move(constants)),
      steps_(std::move(steps)),
      callers_buffers_(1 + std::ssize(input_bytes) + std::ssize(output_bytes)) {
  for (const Step& step : steps_) {
    require(step.op != nullptr, "a step has no operator");
    check(step.inputs, step.op->input_bytes);
    check(step.outputs, step.op->output_bytes);
    check({{0, step.scratch_offset_bytes}}, {step.op->scratch_bytes});
    for (const auto [buffer, offset] : step.outputs) {
      require(buffer == 0 || (buffer > std::ssize(input_bytes) && buffer < callers_buffers_),
              "a step writes to an input or a constant");
    }
    most_operands_ = std::max(most_operands_, std::ssize(step.inputs) + std::ssize(step.outputs));
  }
}

Size Program::bytes_in(Size buffer) const {
  const Size inputs = std::ssize(input_bytes);
  if (buffer == 0) return scratch_bytes;
  if (buffer <= inputs) return input_bytes.at(buffer - 1);
  if (buffer < callers_buffers_) return output_bytes.at(buffer - 1 - inputs);
  return std::ssize(constants_.at(buffer - callers_buffers_));
}

void Program::check(const std::vector<Operand>& operands, const std::vector<Size>& needed_bytes) const {
  require(operands.size() == needed_bytes.size(), "a step has the wrong number of operands");
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto [buffer, offset] = operands[i];
    require(offset >= 0 && needed_bytes[i] <= bytes_in(buffer) - offset, "a step reaches outside its buffer");
  }
}

Failure Program::run_step(Size index, std::byte** pointers) const {
  const Step& step = steps_[index];
  std::byte** const operands = pointers + callers_buffers_;
  std::byte** next = operands;
  for (const auto* list : {&step.inputs, &step.outputs}) {
    for (const auto [buffer, offset] : *list) {
      const bool is_constant = buffer >= callers_buffers_;
      *next++ =
          (is_constant ? const_cast<std::byte*>(constants_[buffer - callers_buffers_].data()) : pointers[buffer]) +
          offset;
    }
  }
  return step.op->run({operands, operands + step.inputs.size(), pointers[0] + step.scratch_offset_bytes});
}

}  // namespace armnn_py
