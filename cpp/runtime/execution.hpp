// Runs a program on the caller's buffers, one run at a time. Between runs it keeps its operators and its working
// memory.
//
//   start(); bind() and set_shape() for each input; then until is_done():
//     enter(); bind() for each missing_output(); advance(); and if is_callers_turn(), that step and skip()
#pragma once

#include <chrono>

#include "runtime/reshape.hpp"

namespace armnn_py {

using Bytes = std::span<std::byte>;

class Execution {
 public:
  struct Output {
    Size buffer;
    const Sizes& shape;
    Size bytes;
  };

  explicit Execution(const Program& program);

  // With `scratch`, the arena is the caller's.
  void start(std::optional<Bytes> scratch = {});
  // Ports are bound in the order of their buffers' numbers, as far as the caller has them. An output must overlap no
  // other buffer, which is not checked of one that `is_new`.
  void bind(Size buffer, Bytes bytes, bool is_new = false);
  // Sets an input's open sizes, and throws unless the others are as declared.
  void set_shape(Size input, std::span<const Size> shape);

  // Reshapes the stage that comes next, if that is still to do. Throws, and no step of it has run, if a size does not
  // fit, a buffer is too small, or the memory would be too much.
  void enter();
  std::optional<Output> missing_output() const;
  // Runs up to `count` steps in the standard floating-point mode, and returns how many it passed. It stops early where
  // it needs the caller, and once `patience` is over. Throws if an operator finds its data wrong.
  Size advance(Size count, std::chrono::nanoseconds patience);
  // Passes the next step without running it.
  void skip() { move_to(position_ + 1); }

  bool is_done() const { return is_entered_ && position_ == step_count_ && !missing_output(); }
  bool is_callers_turn() const;
  Size position() const { return position_; }
  // Null if the step, which is of the current stage, does not compute at these sizes.
  const Operator* operator_at(Size step) const;
  Size variable(Size number) const { return sizes_.at(number); }
  // A buffer that the current stage uses or carries. Any other is empty.
  Bytes memory(Size buffer) const;
  // Keeps all the working memory from being freed, for a caller that may hold on to a buffer.
  std::vector<std::shared_ptr<const void>> share_memory() const;
  // What the current stage needs of a caller's scratch, with room to align it.
  Size scratch_size() const;
  // The same for the stage that comes next. It is reshaped for that, but gets no memory.
  Size measure();

 private:
  ShapedStage& shaped() const { return *shaped_; }
  std::byte* address_of(Place place) const {
    return reinterpret_cast<std::byte*>(bases_[place.buffer - Place::absolute] + place.offset_bytes);
  }
  void set_base(Size buffer, const std::byte* base) { bases_[buffer - Place::absolute] = std::uintptr_t(base); }
  void check_apart(Size output) const;
  void check_ports() const;
  void release_carried(Size stage);
  void find_memory();
  void move_to(Size step);
  void change_sizes(const Recipe::Step& step, const std::byte* input);

  const Program& program_;
  const Recipe& recipe_;
  const Size step_count_;
  Sizes sizes_;
  ArenaLayout layout_;
  std::vector<std::optional<ShapedStage>> stages_;
  // Where each place's offset counts from.
  std::vector<std::uintptr_t> bases_;
  std::vector<std::byte*> operands_;

  std::vector<std::optional<Bytes>> ports_;
  std::optional<Bytes> scratch_;
  Size output_bytes_ = 0;  // of those that are bound
  Memory arena_;
  // The temporaries that outlive a stage have memory of their own, so that the arena may grow between stages.
  std::vector<Memory> carried_;
  Sizes carried_bytes_, held_;
  SpareMemory spare_;

  Size position_ = 0;
  ShapedStage* shaped_ = nullptr;
  bool is_entered_ = false;
};

}  // namespace armnn_py
