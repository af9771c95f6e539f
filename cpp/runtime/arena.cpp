#include "runtime/arena.hpp"

#include <map>

namespace armnn_py {
namespace {

// Gives out offsets as blocks are born and die, each in the smallest gap that fits.
class Blocks {
 public:
  Size take(Size bytes) {
    bytes = whole_lines(bytes);
    if (bytes == 0) return 0;
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      if (gap->second >= bytes && (best == gaps_.end() || gap->second < best->second)) best = gap;
    }
    if (best == gaps_.end()) {
      const Size start = take_gap_before(end_);
      end_ = sum({start, bytes});
      return start;
    }
    const auto [start, size] = *best;
    gaps_.erase(best);
    if (size > bytes) gaps_[start + bytes] = size - bytes;
    return start;
  }

  void release(Size start, Size bytes) {
    if (bytes == 0) return;
    Size end = start + whole_lines(bytes);
    if (const auto next = gaps_.extract(end)) end += next.mapped();
    start = take_gap_before(start);
    gaps_[start] = end - start;
  }

  Size end() const { return end_; }

 private:
  static Size whole_lines(Size bytes) { return product({ceil_div(bytes, cache_line), cache_line}); }

  // Removes the gap that ends at `position`, and returns its start. Without one, that is `position`.
  Size take_gap_before(Size position) {
    auto gap = gaps_.lower_bound(position);
    if (gap == gaps_.begin()) return position;
    const auto [start, size] = *--gap;
    if (start + size != position) return position;
    gaps_.erase(gap);
    return start;
  }

  std::map<Size, Size> gaps_;  // their sizes, by their starts
  Size end_ = 0;
};

// The buffers of a step that are temporaries, each once.
std::vector<Size> temporaries_of(const Recipe& recipe, const Recipe::Step& step) {
  std::vector<Size> buffers;
  for (const auto* operands : {&step.inputs, &step.outputs}) {
    for (const auto [buffer, offset] : *operands) {
      if (buffer >= recipe.first_temporary() && std::ranges::count(buffers, buffer) == 0) buffers.push_back(buffer);
    }
  }
  return buffers;
}

// Whether the step's first output can take over a buffer that dies with it: one that it reads whole, and in place.
bool can_take_over(const Recipe& recipe, const Recipe::Step& step, const Operator& op, Size buffer) {
  const Size bytes = recipe.bytes_in(buffer);
  if (op.output_bytes[0] != bytes || recipe.bytes_in(step.outputs[0].buffer) != bytes) return false;
  bool is_read = false;
  for (Size i = 0; i < std::ssize(step.inputs); ++i) {
    if (step.inputs[i].buffer != buffer) continue;
    if (i >= step.in_place || op.input_bytes[i] != bytes) return false;
    is_read = true;
  }
  return is_read;
}

}  // namespace

ArenaLayout::ArenaLayout(const Recipe& recipe, const std::vector<OperatorPointer>& operators) {
  constexpr Size unplaced = -1;
  const Size first = recipe.first_temporary();
  temporary_offsets.assign(recipe.temporary_bytes.size(), unplaced);
  const auto offset_of = [&](Size buffer) -> Size& { return temporary_offsets[buffer - first]; };
  std::vector<std::size_t> last_step(temporary_offsets.size());
  for (std::size_t number = 0; number < recipe.steps.size(); ++number) {
    for (const Size buffer : temporaries_of(recipe, recipe.steps[number])) last_step.at(buffer - first) = number;
  }

  Blocks blocks;
  for (std::size_t number = 0; number < recipe.steps.size(); ++number) {
    const Recipe::Step& step = recipe.steps[number];
    const Operator* op = operators[number].get();
    const std::vector<Size> used = temporaries_of(recipe, step);
    std::vector<Size> dying = used;
    std::erase_if(dying, [&](Size buffer) { return last_step[buffer - first] != number; });

    if (op && step.outputs[0].buffer >= first && offset_of(step.outputs[0].buffer) == unplaced) {
      const auto donor = std::ranges::find_if(dying, [&](Size x) { return can_take_over(recipe, step, *op, x); });
      if (donor != dying.end()) {
        offset_of(step.outputs[0].buffer) = offset_of(*donor);
        dying.erase(donor);
      }
    }
    for (const Size buffer : used) {
      if (offset_of(buffer) == unplaced) offset_of(buffer) = blocks.take(recipe.bytes_in(buffer));
    }
    const Size scratch_bytes = op ? op->scratch_bytes : 0;
    blocks.release(scratch_offsets.emplace_back(blocks.take(scratch_bytes)), scratch_bytes);
    for (const Size buffer : dying) blocks.release(offset_of(buffer), recipe.bytes_in(buffer));
  }
  bytes = blocks.end();
}

}  // namespace armnn_py
