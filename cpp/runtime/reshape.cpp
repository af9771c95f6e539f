#include "runtime/reshape.hpp"

#include "runtime/float_mode.hpp"

namespace armnn_py {
namespace {

// Makes `kept` the values of these expressions. Returns whether they were that already.
bool refresh(Sizes& kept, const Sizes& expressions, SizeValues sizes) {
  bool is_same = kept.size() == expressions.size();
  kept.resize(expressions.size());
  for (std::size_t i = 0; i < kept.size(); ++i)
    is_same &= std::exchange(kept[i], sizes[expressions[i]]) == sizes[expressions[i]];
  return is_same;
}

// An operator may trust an index that it has checked or written. So none of its own writes may change that.
void check_apart(const Operator& op, std::span<const Place> operands) {
  const std::size_t inputs = op.input_bytes.size();
  for (std::size_t output = inputs; output < operands.size(); ++output) {
    for (std::size_t other = 0; other < output; ++other) {
      const Place a = operands[output], b = operands[other];
      const std::uintptr_t own = op.output_bytes[output - inputs];
      const std::uintptr_t others = other < inputs ? op.input_bytes[other] : op.output_bytes[other - inputs];
      if (a.buffer != b.buffer || own == 0 || others == 0) continue;
      const bool is_in_place =
          other < inputs && op.may_overwrite(other) && a.offset_bytes == b.offset_bytes && own == others;
      require(is_in_place || a.offset_bytes >= b.offset_bytes + others || b.offset_bytes >= a.offset_bytes + own,
              "a step's output overlaps another of its operands");
    }
  }
}

}  // namespace

ShapedStage::ShapedStage(const Program& program, Size number)
    : port_shapes(program.stages().list[number].ports.size()),
      program_(program),
      stage_(program.stages().list[number]) {
  for (const Program::Built& fixed : program.fixed(number)) operators_.push_back({fixed, {}});
}

void ShapedStage::reshape(Sizes& sizes, ArenaLayout& layout) {
  if (refresh(variables_, stage_.variables, sizes) && is_shaped_) return;
  is_shaped_ = false;
  const StandardFloatMode mode;
  const Recipe& recipe = program_.recipe();
  for (const Size number : stage_.expressions) sizes[number] = recipe.expressions[number].evaluate(sizes);
  check_conditions(sizes);
  layout.begin(stage_, sizes);
  measure_buffers(sizes, layout);

  for (Operators& operators : operators_) operators.is_current = false;
  places.clear(), launches_.clear();
  for (Size number = stage_.first_step; number < stage_.end_step; ++number) {
    launches_.push_back(in_layer(recipe.steps[number].layer, [&] { return prepare(number, sizes, layout); }));
    layout.release_dead(number);
  }
  arena_bytes = layout.bytes();
  is_shaped_ = true;
}

void ShapedStage::check_conditions(SizeValues sizes) const {
  for (const Size number : stage_.conditions) {
    const Recipe::Condition& condition = program_.recipe().conditions[number];
    if (condition.holds.in(sizes) != 0) continue;
    std::string message = condition.texts[0];
    for (std::size_t i = 0; i < condition.sizes.size(); ++i) {
      message += std::to_string(condition.sizes[i].in(sizes)) + condition.texts[i + 1];
    }
    throw InvalidArgument(message, condition.layer);
  }
}

void ShapedStage::measure_buffers(SizeValues sizes, const ArenaLayout& layout) {
  const Recipe& recipe = program_.recipe();
  port_bytes.clear(), carried_bytes.clear();
  for (const Size buffer : stage_.carried) carried_bytes.push_back(layout.bytes_in(buffer));
  for (const Size buffer : stage_.ports) {
    Sizes& shape = port_shapes[port_bytes.size()];
    port_bytes.push_back(layout.bytes_in(buffer));
    if (buffer < recipe.first_output()) continue;
    const Recipe::Port& port = recipe.port(buffer);
    const Size rank = port.rank.in(sizes);
    require(rank >= 0 && rank <= std::ssize(port.shape), "an output's rank is out of range");
    shape.clear();
    for (const Quantity size : std::span(port.shape).last(rank)) shape.push_back(size.in(sizes));
  }
}

const Program::Built& ShapedStage::operators_for(Size step, SizeValues sizes) {
  const Size spec = program_.stages().steps[step].spec;
  Operators& operators = operators_[spec];
  if (operators.is_current) return operators;
  if (!refresh(operators.built_for, stage_.specs[spec].expressions, sizes) || !operators.op) {
    Program::Built& built = operators;
    built = {};  // so that the two are not held at once, and a failure leaves none
    built = program_.build(step, sizes);
  }
  operators.is_current = true;
  return operators;
}

ShapedStage::Launch ShapedStage::prepare(Size number, SizeValues sizes, ArenaLayout& layout) {
  const Recipe::Step& step = program_.recipe().steps[number];
  Launch launch{true, nullptr, std::ssize(places), std::ssize(step.inputs), std::ssize(places), 0};
  if (std::ranges::any_of(step.when, [&](Quantity size) { return size.in(sizes) == 0; })) return launch;

  const auto bytes_in = [&](Size buffer) { return layout.bytes_in(buffer); };
  // An operator's tables may be as long as its result, so this comes before it is built.
  for (const Recipe::Operand& output : step.outputs) program_.limit().check_room("the result", bytes_in(output.buffer));
  const std::byte* packed = nullptr;
  if (std::holds_alternative<Recipe::Compute>(step.action)) {
    const auto& [op, whole] = operators_for(number, sizes);
    check_extents(step.inputs, whole->input_bytes, sizes, bytes_in);
    check_extents(step.outputs, whole->output_bytes, sizes, bytes_in);
    packed = program_.packed_for(number, *op);
    launch.op = (packed ? op : whole).get();
    if (layout.try_alias(number, *launch.op)) return launch;
  } else if (const auto* read = std::get_if<Recipe::ReadSizes>(&step.action)) {
    const Size needed[] = {std::ssize(read->variables) * read->element_bytes};
    check_extents(step.inputs, needed, sizes, bytes_in);
  } else if (const auto* jump = std::get_if<Recipe::Jump>(&step.action)) {
    jump_values.clear();
    for (const Quantity value : jump->values) jump_values.push_back(value.in(sizes));
  }

  launch.scratch_offset_bytes = layout.place(number, launch.op);
  const auto add_places = [&](std::span<const Recipe::Operand> operands) {
    for (const auto& [buffer, offset] : operands)
      places.emplace_back(layout.where(buffer)).offset_bytes += offset.in(sizes);
  };
  add_places(std::span(step.inputs).first(packed ? 1 : step.inputs.size()));
  if (packed) places.push_back({Place::absolute, std::uintptr_t(packed)});
  launch.input_count = std::ssize(places) - launch.first_place;
  add_places(step.outputs);
  if (launch.op) check_apart(*launch.op, std::span(places).subspan(launch.first_place));
  launch.end_place = std::ssize(places), launch.is_skipped = false;
  return launch;
}

}  // namespace armnn_py
