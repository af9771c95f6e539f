#include "runtime/program.hpp"

#include <map>

#include "runtime/arena.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/registry.hpp"

namespace armnn_py {
namespace {

using Operands = std::span<const Recipe::Operand>;

bool is_constant(const Recipe& recipe, Recipe::Operand operand) {
  return operand.buffer >= recipe.first_constant() && operand.buffer < recipe.first_temporary();
}

void check_extents(const Recipe& recipe, Operands operands, std::span<const Size> needed_bytes) {
  require(operands.size() == needed_bytes.size(), "a step has the wrong number of operands");
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto [buffer, offset] = operands[i];
    require(offset >= 0 && needed_bytes[i] <= recipe.bytes_in(buffer) - offset, "a step reaches outside its buffer");
  }
}

// The step's operator. If it has a packer, then that is left to run at once only where the weights are constant.
OperatorPointer build(const Recipe& recipe, const Recipe::Step& step, const Target& target) {
  if (step.operator_name.empty()) return nullptr;
  const OperatorPointer op = operator_kind(step.operator_name).make(target, step.spec);
  const OperatorPointer whole = op->packer ? packing_each_run(op) : op;
  check_extents(recipe, step.inputs, whole->input_bytes);
  check_extents(recipe, step.outputs, whole->output_bytes);
  for (const Recipe::Operand output : step.outputs) {
    require(output.buffer >= recipe.first_output() && !is_constant(recipe, output),
            "a step writes to an input or a constant");
  }
  const auto is_fixed = [&](Recipe::Operand operand) { return is_constant(recipe, operand); };
  return op->packer && std::ranges::all_of(Operands(step.inputs).subspan(1), is_fixed) ? op : whole;
}

std::vector<Constant> constants_at(const Recipe& recipe, Operands operands) {
  std::vector<Constant> constants;
  for (const auto [buffer, offset] : operands) {
    const Constant& whole = recipe.constants[buffer - recipe.first_constant()];
    constants.push_back({{whole.data, whole.data.get() + offset}, whole.bytes - offset});
  }
  return constants;
}

}  // namespace

Program::Program(const Recipe& recipe, const Target& target, PackedWeights& packed)
    : inputs(recipe.inputs), outputs(recipe.outputs), in_place(recipe.in_place) {
  const StandardFloatMode mode;
  std::vector<OperatorPointer> operators;
  for (const Recipe::Step& step : recipe.steps) {
    try {
      operators.push_back(build(recipe, step, target));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(error.what(), step.layer);
    }
  }
  const ArenaLayout arena(recipe, operators);
  arena_bytes = arena.bytes, temporary_offsets = arena.temporary_offsets;

  std::map<const std::byte*, Constant> kept;
  const auto place_in = [&](const Constant& constant, Size offset) {
    Constant& longest = kept.try_emplace(constant.data.get(), constant).first->second;
    if (constant.bytes > longest.bytes) longest = constant;
    return Place{0, offset, constant.data.get()};
  };
  const auto places_of = [&](Operands operands) {
    std::vector<Place> places;
    for (const auto [buffer, offset] : operands) {
      if (buffer < recipe.first_constant()) {
        places.push_back({1 + buffer, offset});
      } else if (buffer < recipe.first_temporary()) {
        places.push_back(place_in(recipe.constants[buffer - recipe.first_constant()], offset));
      } else {
        places.push_back({0, temporary_offsets[buffer - recipe.first_temporary()] + offset});
      }
    }
    return places;
  };

  packed.forget_unused();
  for (std::size_t number = 0; number < operators.size(); ++number) {
    const Recipe::Step& step = recipe.steps[number];
    const OperatorPointer& op = operators[number];
    const Operands given = step.inputs;
    std::vector<Place> reads = places_of(op && op->packer ? given.first(1) : given);
    if (op && op->packer)
      reads.push_back(place_in(packed.pack(*op->packer, constants_at(recipe, given.subspan(1))), 0));
    most_operands = std::max(most_operands, std::ssize(reads) + std::ssize(step.outputs));
    steps.push_back({op, std::move(reads), places_of(step.outputs), arena.scratch_offsets[number], step.layer});
  }
  for (const auto& [address, constant] : kept) constants.push_back(constant);
}

}  // namespace armnn_py
