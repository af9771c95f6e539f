#include "runtime/execution.hpp"

#include <cstring>
#include <ctime>

#include "runtime/float_mode.hpp"

namespace armnn_py {
namespace {

// It is read after every step, and a precise clock would cost as much as a small step does.
std::chrono::nanoseconds coarse_time() {
#ifdef CLOCK_MONOTONIC_COARSE
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
#else
  return std::chrono::steady_clock::now().time_since_epoch();
#endif
}

bool overlap(Bytes a, Bytes b) {
  return !a.empty() && !b.empty() && a.data() < b.data() + b.size() && b.data() < a.data() + a.size();
}

void check_size(std::string_view label, Bytes buffer, Size needed) {
  if (std::ssize(buffer) >= needed) return;
  throw InvalidArgument(std::string(label) + " has " + std::to_string(buffer.size()) + " bytes, but needs " +
                        std::to_string(needed));
}

// As Python writes a tuple.
std::string text_of(std::span<const Size> shape) {
  std::string text;
  for (const Size size : shape) text.append(text.empty() ? "" : ", ").append(std::to_string(size));
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

template <class Integer>
Size element_at(const std::byte* elements, std::size_t index) {
  Integer value;
  std::memcpy(&value, elements + index * sizeof value, sizeof value);
  return value;
}

}  // namespace

Execution::Execution(const Program& program)
    : program_(program),
      recipe_(program.recipe()),
      step_count_(std::ssize(recipe_.steps)),
      sizes_(recipe_.expressions.size()),
      layout_(recipe_, program.stages()),
      stages_(program.stages().list.size()),
      bases_(recipe_.buffer_count() - Place::absolute),
      operands_(program.stages().most_operands),
      ports_(recipe_.first_constant()),
      carried_(recipe_.temporary_bytes.size()),
      carried_bytes_(carried_.size()) {
  for (Size buffer = recipe_.first_constant(); const Constant& constant : recipe_.constants) {
    set_base(buffer++, constant.data.get());
  }
}

void Execution::start(std::optional<Bytes> scratch) {
  std::ranges::fill(ports_, std::nullopt);
  release_carried(std::ssize(stages_));
  scratch_ = scratch, output_bytes_ = 0, position_ = 0, is_entered_ = false;
}

void Execution::bind(Size buffer, Bytes bytes, bool is_new) {
  ports_.at(buffer) = bytes;
  set_base(buffer, bytes.data());
  require(!scratch_ || !overlap(*scratch_, bytes), "scratch overlaps an input or output");
  if (buffer < recipe_.first_output()) return;
  if (!is_new) check_apart(buffer);
  output_bytes_ += std::ssize(bytes);
}

// An output may be exactly the input that it updates, and the first may be one of the first `in_place` inputs.
void Execution::check_apart(Size output) const {
  const Size inputs = recipe_.first_output();
  for (Size other = 0; other < std::ssize(ports_); ++other) {
    if (other == output || !ports_[other]) continue;
    const Bytes a = *ports_[output], b = *ports_[other];
    if (!overlap(a, b)) continue;
    const std::string &own = recipe_.port(output).label, &others = recipe_.port(other).label;
    if (other >= inputs) throw InvalidArgument(own + " overlaps " + others);
    if (other != recipe_.port(output).updates && (output > inputs || other >= recipe_.in_place)) {
      throw InvalidArgument(own + " overlaps " + others + "; use a separate buffer");
    }
    if (a.data() != b.data() || a.size() != b.size()) {
      throw InvalidArgument(own + " partly overlaps " + others + "; use the very same buffer or a separate one");
    }
  }
}

void Execution::set_shape(Size input, std::span<const Size> shape) {
  const Recipe::Port& port = recipe_.inputs.at(input);
  const auto fits = [](Quantity declared, Size size) { return declared.is_open ? size >= 0 : declared.value == size; };
  if (!std::ranges::equal(port.shape, shape, fits)) {
    throw InvalidArgument(port.label + " has shape " + text_of(shape) + "; expected " + port.expected);
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (port.shape[axis].is_open) sizes_[port.shape[axis].value] = shape[axis];
  }
}

Size Execution::measure() {
  const Size number = program_.stages().steps[position_].stage;
  shaped_ = stages_[number] ? &*stages_[number] : &stages_[number].emplace(program_, number);
  shaped().reshape(sizes_, layout_);
  return scratch_size();
}

void Execution::enter() {
  if (is_entered_) return;
  measure();
  release_carried(program_.stages().steps[position_].stage);
  find_memory();
  is_entered_ = true;
}

void Execution::release_carried(Size stage) {
  std::erase_if(held_, [&](Size buffer) {
    if (program_.stages().buffers[buffer].last_stage >= stage) return false;
    spare_.give_back(std::move(carried_[buffer - recipe_.first_temporary()]));
    return true;
  });
}

void Execution::find_memory() {
  const Stage& stage = shaped().stage();
  const Size first = recipe_.first_temporary();
  for (std::size_t i = 0; i < stage.carried.size(); ++i) {
    if (std::ranges::count(held_, stage.carried[i]) == 0) held_.push_back(stage.carried[i]);
    carried_bytes_[stage.carried[i] - first] = shaped().carried_bytes[i];
  }
  Size total = sum({shaped().arena_bytes, output_bytes_});
  for (const Size buffer : held_) total = sum({total, carried_bytes_[buffer - first]});
  for (std::size_t i = 0; i < stage.ports.size(); ++i) {
    if (!ports_[stage.ports[i]]) total = sum({total, shaped().port_bytes[i]});
  }
  program_.limit().check_room("a run", total);

  // What an earlier run has left must not take this one over the limit.
  if (arena_.size() - shaped().arena_bytes > program_.limit().room() - total) arena_ = {};
  for (const Size buffer : stage.carried) {
    Memory& memory = carried_[buffer - first];
    const Size bytes = carried_bytes_[buffer - first];
    if (memory.size() < bytes) {
      // A loop may add to what it has gathered so far.
      Memory larger = memory.data() ? grown(bytes, memory.size()) : spare_.take(bytes);
      std::copy_n(memory.data(), memory.size(), larger.data());
      memory = std::move(larger);
    }
    set_base(buffer, memory.data());
  }
  if (scratch_) {
    check_size("scratch", *scratch_, scratch_size());
    set_base(Place::arena,
             scratch_->data() + (shaped().arena_bytes > 0 ? -std::uintptr_t(scratch_->data()) % cache_line : 0));
    return;
  }
  if (arena_.size() < shaped().arena_bytes) {
    const Size former = std::exchange(arena_, {}).size();
    arena_ = grown(shaped().arena_bytes, former);
  }
  set_base(Place::arena, arena_.data());
}

std::optional<Execution::Output> Execution::missing_output() const {
  const Sizes& ports = shaped().stage().ports;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (ports_[ports[i]]) continue;
    require(ports[i] >= recipe_.first_output(), "an input has no buffer");
    return Output{ports[i], shaped().port_shapes[i], shaped().port_bytes[i]};
  }
  return {};
}

void Execution::check_ports() const {
  const Sizes& ports = shaped().stage().ports;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    check_size(recipe_.port(ports[i]).label, *ports_[ports[i]], shaped().port_bytes[i]);
  }
}

bool Execution::is_callers_turn() const {
  return is_entered_ && position_ < step_count_ && !shaped().launch(position_).is_skipped &&
         std::holds_alternative<Recipe::CallBack>(recipe_.steps[position_].action);
}

Size Execution::advance(Size count, std::chrono::nanoseconds patience) {
  const StandardFloatMode mode;
  const auto deadline = coarse_time() + patience;
  Size passed = 0;
  do {
    enter();
    if (missing_output()) break;
    check_ports();
    if (position_ == step_count_) break;
    do {
      if (passed == count) return passed;
      const ShapedStage::Launch& launch = shaped().launch(position_);
      const Recipe::Step& step = recipe_.steps[position_];
      std::byte** next = operands_.data();
      for (Size i = launch.first_place; i < launch.end_place; ++i) *next++ = address_of(shaped().places[i]);
      if (launch.is_skipped) {
        skip();
      } else if (launch.op) {
        std::byte* const scratch = address_of({Place::arena, std::uintptr_t(launch.scratch_offset_bytes)});
        const Call call{operands_.data(), operands_.data() + launch.input_count, scratch};
        if (const Failure failure = launch.op->run(call)) throw InvalidArgument(failure, step.layer);
        skip();
      } else if (std::holds_alternative<Recipe::CallBack>(step.action)) {
        return passed;
      } else {
        change_sizes(step, step.inputs.empty() ? nullptr : operands_[0]);
      }
      ++passed;
      if (coarse_time() >= deadline) return passed;
    } while (is_entered_ && position_ < step_count_);
  } while (passed < count && !is_entered_);
  return passed;
}

void Execution::change_sizes(const Recipe::Step& step, const std::byte* input) {
  if (const auto* read = std::get_if<Recipe::ReadSizes>(&step.action)) {
    for (std::size_t i = 0; i < read->variables.size(); ++i) {
      sizes_[read->variables[i]] = read->element_bytes == 8   ? element_at<std::int64_t>(input, i)
                                   : read->element_bytes == 4 ? element_at<std::int32_t>(input, i)
                                                              : element_at<std::uint8_t>(input, i) != 0;
    }
    return skip();
  }
  const auto& jump = std::get<Recipe::Jump>(step.action);
  for (std::size_t i = 0; i < jump.variables.size(); ++i) sizes_[jump.variables[i]] = shaped().jump_values[i];
  position_ = jump.target, is_entered_ = false;
}

void Execution::move_to(Size step) {
  require(is_entered_ && step <= step_count_, "there is no step to pass");
  position_ = step;
  is_entered_ = &program_.stages().list[program_.stages().steps[step].stage] == &shaped().stage();
}

const Operator* Execution::operator_at(Size step) const {
  require(shaped_ && step >= shaped().stage().first_step && step < shaped().stage().end_step,
          "the step is of another stage");
  return shaped().launch(step).is_skipped ? nullptr : shaped().launch(step).op;
}

Bytes Execution::memory(Size buffer) const {
  require(buffer >= 0 && buffer < recipe_.buffer_count(), "there is no such buffer");
  if (buffer < recipe_.first_constant()) return ports_[buffer].value_or(Bytes());
  if (recipe_.is_constant(buffer)) {
    const Constant& constant = recipe_.constants[buffer - recipe_.first_constant()];
    return {const_cast<std::byte*>(constant.data.get()), std::size_t(constant.data ? constant.bytes : 0)};
  }
  if (!program_.stages().buffers[buffer].is_local) {
    const Memory& carried = carried_[buffer - recipe_.first_temporary()];
    return {carried.data(), std::size_t(carried.size())};
  }
  if (!shaped_ || !std::ranges::binary_search(shaped().stage().local, buffer) || !layout_.is_placed(buffer)) return {};
  return {address_of(layout_.where(buffer)), std::size_t(layout_.bytes_in(buffer))};
}

std::vector<std::shared_ptr<const void>> Execution::share_memory() const {
  std::vector shares{arena_.share()};
  for (const Size buffer : held_) shares.push_back(carried_[buffer - recipe_.first_temporary()].share());
  return shares;
}

Size Execution::scratch_size() const {
  return shaped().arena_bytes > 0 ? sum({shaped().arena_bytes, cache_line - 1}) : 0;
}

}  // namespace armnn_py
