#include "runtime/arena.hpp"

#include <utility>

namespace armnn_py {
namespace {

Size whole_lines(Size bytes) { return sum({bytes, cache_line - 1}) & -cache_line; }

}  // namespace

ArenaLayout::ArenaLayout(const Recipe& recipe, const Stages& stages) : recipe_(recipe), stages_(stages) {
  for (Size buffer = 0; buffer < recipe.buffer_count(); ++buffer) {
    buffers_.push_back({{buffer, 0}, recipe.is_constant(buffer) ? recipe.bytes_in(buffer).value : 0});
  }
}

void ArenaLayout::begin(const Stage& stage, SizeValues sizes) {
  sizes_ = sizes, end_ = 0;
  gaps_.clear();
  for (const Size buffer : stage.local) buffers_[buffer] = {{Place::arena, 0}, 0, false};
  for (const Sizes* list : {&stage.ports, &stage.carried, &stage.local}) {
    for (const Size buffer : *list) {
      buffers_[buffer].bytes = recipe_.bytes_in(buffer).in(sizes);
      require(buffers_[buffer].bytes >= 0, "a size is negative");
    }
  }
}

bool ArenaLayout::try_alias(Size number, const Operator& op) {
  if (!op.is_identity || !stages_.steps[number].may_alias) return false;
  const Recipe::Operand &source = recipe_.steps[number].inputs[0], &result = recipe_.steps[number].outputs[0];
  if (!buffers_[source.buffer].is_placed || op.output_bytes[0] != bytes_in(result.buffer)) return false;
  share(result.buffer, source.buffer, source.offset_bytes.in(sizes_));
  return true;
}

Size ArenaLayout::place(Size number, const Operator* op) {
  const Recipe::Step& step = recipe_.steps[number];
  if (op && !step.outputs.empty() && !buffers_[step.outputs[0].buffer].is_placed) {
    const auto donor =
        std::ranges::find_if(step.inputs, [&](const auto& x) { return can_take_over(number, *op, x.buffer); });
    if (donor != step.inputs.end()) share(step.outputs[0].buffer, donor->buffer, 0);
  }
  for (const auto* operands : {&step.inputs, &step.outputs}) {
    for (const Recipe::Operand& operand : *operands) {
      Buffer& buffer = buffers_[operand.buffer];
      if (buffer.is_placed) continue;
      buffer = {{Place::arena, std::uintptr_t(take(buffer.bytes))}, buffer.bytes, true, operand.buffer, 1};
    }
  }
  const Size scratch_bytes = op ? op->scratch_bytes : 0, scratch = take(scratch_bytes);
  release(scratch, scratch_bytes);
  return scratch;
}

void ArenaLayout::release_dead(Size number) {
  const Recipe::Step& step = recipe_.steps[number];
  for (const auto* operands : {&step.inputs, &step.outputs}) {
    for (const Recipe::Operand& operand : *operands) {
      Buffer& buffer = buffers_[operand.buffer];
      if (buffer.owner == none || stages_.buffers[operand.buffer].last_step != number) continue;
      Buffer& owner = buffers_[std::exchange(buffer.owner, none)];
      if (--owner.users == 0) release(Size(owner.place.offset_bytes), owner.bytes);
    }
  }
}

// Whether the step's first output can have a block that dies with it: one that it reads whole, and in place.
bool ArenaLayout::can_take_over(Size number, const Operator& op, Size donor) const {
  const Recipe::Step& step = recipe_.steps[number];
  const Buffer& buffer = buffers_[donor];
  if (buffer.owner == none || stages_.buffers[donor].last_step != number || op.packer) return false;
  const Buffer& owner = buffers_[buffer.owner];
  if (owner.users > 1 || owner.bytes != buffer.bytes) return false;
  if (op.output_bytes[0] != buffer.bytes || bytes_in(step.outputs[0].buffer) != buffer.bytes) return false;
  const Size in_place = std::get<Recipe::Compute>(step.action).in_place;
  for (Size i = 0; i < std::ssize(step.inputs); ++i) {
    if (step.inputs[i].buffer != donor) continue;
    if (i >= in_place || !op.may_overwrite(i) || op.input_bytes[i] != buffer.bytes) return false;
  }
  return true;
}

void ArenaLayout::share(Size number, Size source, Size offset_bytes) {
  Buffer& buffer = buffers_[number];
  buffer.place = buffers_[source].place, buffer.owner = buffers_[source].owner, buffer.is_placed = true;
  buffer.place.offset_bytes += offset_bytes;
  if (buffer.owner != none) ++buffers_[buffer.owner].users;
}

// From the smallest gap that fits, or else at the end.
Size ArenaLayout::take(Size bytes) {
  if (bytes == 0) return 0;
  bytes = whole_lines(bytes);
  auto best = gaps_.end();
  for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
    const Size size = gap->end - gap->start;
    if (size >= bytes && (best == gaps_.end() || size < best->end - best->start)) best = gap;
  }
  if (best == gaps_.end()) {
    Size start = end_;
    if (!gaps_.empty() && gaps_.back().end == end_) start = gaps_.back().start, gaps_.pop_back();
    end_ = sum({start, bytes});
    return start;
  }
  const Size start = best->start;
  if ((best->start += bytes) == best->end) gaps_.erase(best);
  return start;
}

void ArenaLayout::release(Size start, Size bytes) {
  if (bytes == 0) return;
  const Size end = start + whole_lines(bytes);
  const auto next = std::ranges::lower_bound(gaps_, start, {}, &Gap::start);
  const bool joins_next = next != gaps_.end() && next->start == end;
  if (next != gaps_.begin() && next[-1].end == start) {
    next[-1].end = joins_next ? next->end : end;
    if (joins_next) gaps_.erase(next);
  } else if (joins_next) {
    next->start = start;
  } else {
    gaps_.insert(next, {start, end});
  }
}

}  // namespace armnn_py
