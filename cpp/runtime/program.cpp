#include "runtime/program.hpp"

#include "runtime/float_mode.hpp"

namespace armnn_py {

Program::Program(Recipe recipe, const Target& target, std::shared_ptr<MemoryLimit> limit)
    : recipe_(std::move(recipe)),
      stages_(recipe_),
      target_(target),
      limit_(std::move(limit)),
      kinds_(recipe_.steps.size()),
      packed_ahead_(recipe_.steps.size()),
      packed_(limit_) {
  const StandardFloatMode mode;
  for (const Stage& stage : stages_.list) {
    std::vector<Built>& fixed = fixed_.emplace_back(stage.specs.size());
    for (Size number = stage.first_step; number < stage.end_step; ++number) {
      const auto* compute = std::get_if<Recipe::Compute>(&recipe_.steps[number].action);
      if (!compute) continue;
      kinds_[number] = &operator_kind(compute->operator_name);
      const Size spec = stages_.steps[number].spec;
      if (!stage.specs[spec].expressions.empty()) continue;
      in_layer(recipe_.steps[number].layer, [&] {
        if (!fixed[spec].op) fixed[spec] = build(number, {});
        packed_ahead_[number] = packed_for(number, *fixed[spec].op);
      });
    }
  }
  drop_packed_constants();
}

Program::Built Program::build(Size step, SizeValues sizes) const {
  const OperatorPointer op =
      kinds_[step]->make(target_, std::get<Recipe::Compute>(recipe_.steps[step].action).spec, sizes);
  return {op, op->packer ? packing_each_run(op) : op};
}

const std::byte* Program::packed_for(Size step, const Operator& op) const {
  if (!op.packer || packed_ahead_[step]) return packed_ahead_[step];
  require(!recipe_.steps[step].inputs.empty(), "a step has the wrong number of operands");
  const auto weights = std::span(recipe_.steps[step].inputs).subspan(1);
  const auto is_fixed = [&](const Recipe::Operand& x) {
    return recipe_.is_constant(x.buffer) && !x.offset_bytes.is_open;
  };
  if (!std::ranges::all_of(weights, is_fixed)) return nullptr;
  check_extents(weights, op.packer->op->input_bytes, {}, [&](Size buffer) { return recipe_.bytes_in(buffer).value; });
  std::vector<std::byte*> sources;
  for (const auto& [buffer, offset] : weights) {
    sources.push_back(const_cast<std::byte*>(recipe_.constants[buffer - recipe_.first_constant()].data.get()) +
                      offset.value);
  }
  return packed_.pack(*op.packer, sources);
}

void Program::drop_packed_constants() {
  std::vector<bool> is_read(recipe_.buffer_count());
  for (Size number = 0; number < std::ssize(recipe_.steps); ++number) {
    const std::span inputs = recipe_.steps[number].inputs;
    for (const Recipe::Operand& input : packed_ahead_[number] ? inputs.first(1) : inputs) is_read[input.buffer] = true;
  }
  for (Size buffer = recipe_.first_constant(); Constant& constant : recipe_.constants) {
    if (!is_read[buffer++]) constant.data.reset();
  }
}

Size Program::constant_bytes() const {
  Size bytes = packed_.bytes();
  for (const Constant& constant : recipe_.constants) bytes += constant.data ? constant.bytes : 0;
  return bytes;
}

}  // namespace armnn_py
