#include "runtime/stages.hpp"

#include <set>
#include <unordered_map>

namespace armnn_py {
namespace {

template <class Visit>
void for_each_operand(const Recipe::Step& step, Visit visit) {
  for (const Recipe::Operand& operand : step.inputs) visit(operand);
  for (const Recipe::Operand& operand : step.outputs) visit(operand);
}

// Lists the open sizes in a spec, and returns a hash of it.
std::size_t survey(const Value& value, Sizes& expressions) {
  if (const auto* size = std::get_if<Quantity>(&value.content)) {
    if (size->is_open) expressions.push_back(size->value);
    return size->value;
  }
  if (const auto* table = std::get_if<std::string>(&value.content)) return std::hash<std::string>()(*table);
  if (const auto* real = std::get_if<double>(&value.content)) return std::hash<double>()(*real);
  std::size_t hash = 0;
  if (const auto* items = std::get_if<Value::List>(&value.content)) {
    for (const Value& item : *items) hash = 31 * hash + survey(item, expressions);
  }
  return hash;
}

void check_variable(const Recipe& recipe, Size number) {
  require(number >= 0 && number < std::ssize(recipe.expressions) &&
              recipe.expressions[number].operation == SizeOperation::variable,
          "a size that is to be set is no variable");
}

void check_step(const Recipe& recipe, const Recipe::Step& step) {
  for_each_operand(step, [&](const Recipe::Operand& operand) {
    require(operand.buffer >= 0 && operand.buffer < recipe.buffer_count(), "an operand names no buffer");
  });
  for (const Recipe::Operand& output : step.outputs) {
    require(output.buffer >= recipe.first_output() && !recipe.is_constant(output.buffer),
            "a step writes to an input or a constant");
  }
  if (const auto* read = std::get_if<Recipe::ReadSizes>(&step.action)) {
    const Size bytes = read->element_bytes;
    require(step.inputs.size() == 1 && (bytes == 1 || bytes == 4 || bytes == 8),
            "sizes come from one list of integers");
    for (const Size variable : read->variables) check_variable(recipe, variable);
  } else if (const auto* jump = std::get_if<Recipe::Jump>(&step.action)) {
    require(jump->target >= 0 && jump->target <= std::ssize(recipe.steps), "a jump leaves the program");
    require(jump->variables.size() == jump->values.size(), "a jump has not one value for each variable");
    for (const Size variable : jump->variables) check_variable(recipe, variable);
  }
}

// Finds all that the stage's sizes are computed from.
void list_expressions(const Recipe& recipe, Stage& stage) {
  std::set<Size> needed;
  const auto need = [&](Quantity size) {
    if (!size.is_open) return;
    require(size.value >= 0 && size.value < std::ssize(recipe.expressions), "a size names no expression");
    needed.insert(size.value);
  };
  const auto need_all = [&](const auto& sizes) { std::ranges::for_each(sizes, need); };
  for (Size number = stage.first_step; number < stage.end_step; ++number) {
    const Recipe::Step& step = recipe.steps[number];
    need_all(step.when);
    for_each_operand(step, [&](const Recipe::Operand& x) { need(x.offset_bytes), need(recipe.bytes_in(x.buffer)); });
    if (const auto* jump = std::get_if<Recipe::Jump>(&step.action)) need_all(jump->values);
  }
  for (const Stage::Spec& spec : stage.specs) {
    for (const Size expression : spec.expressions) need({expression, true});
  }
  for (const Size number : stage.conditions) {
    need(recipe.conditions[number].holds), need_all(recipe.conditions[number].sizes);
  }
  for (const Size port : stage.ports) {
    need(recipe.port(port).bytes), need(recipe.port(port).rank), need_all(recipe.port(port).shape);
  }
  while (!needed.empty()) {
    const Size number = needed.extract(--needed.end()).value();
    const Expression& expression = recipe.expressions[number];
    (expression.operation == SizeOperation::variable ? stage.variables : stage.expressions).push_back(number);
    for (const Quantity operand : expression.operands) {
      require(!operand.is_open || operand.value < number, "an expression depends on a later one");
      need(operand);
    }
  }
  std::ranges::reverse(stage.expressions);
}

}  // namespace

Stages::Stages(const Recipe& recipe) : steps(recipe.steps.size() + 1), buffers(recipe.buffer_count()) {
  for (const Recipe::Port& input : recipe.inputs) {
    for (const Quantity size : input.shape) {
      if (size.is_open) check_variable(recipe, size.value);
    }
  }
  for (const Recipe::Step& step : recipe.steps) {
    in_layer(step.layer, [&] { check_step(recipe, step); });
    most_operands = std::max<Size>(most_operands, std::ssize(step.inputs) + std::ssize(step.outputs));
  }
  cut(recipe);
  find_lifetimes(recipe);
  for (Size number = 0; const Recipe::Condition& condition : recipe.conditions) {
    require(condition.step >= 0 && condition.step < std::ssize(steps), "a condition lies outside the program");
    require(condition.texts.size() == condition.sizes.size() + 1, "a condition's message is malformed");
    list[steps[condition.step].stage].conditions.push_back(number++);
  }
  for (std::size_t listed = 0; Stage& stage : list) {
    list_buffers(recipe, stage);
    list_specs(recipe, stage);
    list_expressions(recipe, stage);
    // Each of many stages could depend on each of many expressions.
    listed += stage.variables.size() + stage.expressions.size();
    require(listed <= 1 << 26, "the stages evaluate more than 2^26 expressions");
  }
}

void Stages::cut(const Recipe& recipe) {
  const Size count = std::ssize(recipe.steps);
  std::vector<bool> starts(count + 1);
  starts[0] = true;
  for (Size number = 0; number < count; ++number) {
    const auto& action = recipe.steps[number].action;
    if (const auto* jump = std::get_if<Recipe::Jump>(&action)) {
      starts[jump->target] = starts[number + 1] = true;
      // Or a loop's body would be reshaped in each round, just because the count goes up.
      if (!jump->variables.empty()) starts[number] = true;
    }
    if (std::holds_alternative<Recipe::ReadSizes>(action)) starts[number + 1] = true;
  }
  for (Size number = 0; number <= count; ++number) {
    if (starts[number]) list.emplace_back().first_step = number;
    list.back().end_step = std::min(number + 1, count);
    steps[number].stage = std::ssize(list) - 1;
  }
}

void Stages::find_lifetimes(const Recipe& recipe) {
  for (Size number = 0; const Recipe::Step& step : recipe.steps) {
    for_each_operand(step, [&](const Recipe::Operand& operand) {
      BufferFacts& facts = buffers[operand.buffer];
      if (facts.first_step < 0) facts.first_step = number;
      facts.last_step = number, facts.last_stage = steps[number].stage;
      facts.is_local = operand.buffer >= recipe.first_temporary() && steps[facts.first_step].stage == facts.last_stage;
    });
    for (const Recipe::Operand& output : step.outputs) {
      buffers[output.buffer].last_write = number, ++buffers[output.buffer].writes;
    }
    ++number;
  }
  for (Size number = 0; const Recipe::Step& step : recipe.steps) {
    // What a loop reads of the steps before it, its next round reads again.
    if (const auto* jump = std::get_if<Recipe::Jump>(&step.action); jump && jump->target <= number) {
      for (BufferFacts& facts : buffers) {
        if (facts.first_step < jump->target && facts.last_step >= jump->target) {
          facts.last_stage = std::max(facts.last_stage, steps[number].stage);
        }
      }
    }
    if (step.inputs.size() == 1 && step.outputs.size() == 1) {
      const BufferFacts &source = buffers[step.inputs[0].buffer], &result = buffers[step.outputs[0].buffer];
      const bool may_be_output = step.inputs[0].buffer < recipe.in_place;
      steps[number].may_alias = result.is_local && result.writes == 1 && result.first_step == number &&
                                source.last_write < number && !may_be_output;
    }
    ++number;
  }
}

// The first stage checks all the inputs, and the last sees that every output has a buffer.
void Stages::list_buffers(const Recipe& recipe, Stage& stage) {
  std::set<Size> used;
  for (Size number = stage.first_step; number < stage.end_step; ++number) {
    for_each_operand(recipe.steps[number], [&](const Recipe::Operand& operand) { used.insert(operand.buffer); });
  }
  const Size end = &stage == &list.back() ? recipe.first_constant() : recipe.first_output();
  for (Size port = &stage == &list.front() ? 0 : recipe.first_output(); port < end; ++port) used.insert(port);
  for (const Size buffer : used) {
    Sizes& kind = buffer < recipe.first_constant() ? stage.ports
                  : recipe.is_constant(buffer)     ? stage.constants
                  : buffers[buffer].is_local       ? stage.local
                                                   : stage.carried;
    kind.push_back(buffer);
  }
}

void Stages::list_specs(const Recipe& recipe, Stage& stage) {
  std::unordered_map<std::size_t, Sizes> by_hash;
  for (Size number = stage.first_step; number < stage.end_step; ++number) {
    const auto* compute = std::get_if<Recipe::Compute>(&recipe.steps[number].action);
    if (!compute) continue;
    Stage::Spec spec{number, {}};
    Sizes& alike = by_hash[survey(compute->spec, spec.expressions)];
    const auto same = std::ranges::find_if(alike, [&](Size other) {
      return std::get<Recipe::Compute>(recipe.steps[stage.specs[other].first_step].action) == *compute;
    });
    steps[number].spec = same == alike.end() ? std::ssize(stage.specs) : *same;
    if (same != alike.end()) continue;
    alike.push_back(std::ssize(stage.specs));
    stage.specs.push_back(std::move(spec));
  }
}

}  // namespace armnn_py
