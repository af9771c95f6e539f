// Places a stage's local temporaries and its operators' scratch in one arena, by their lifetimes.
#pragma once

#include "runtime/stages.hpp"

namespace armnn_py {

// Where an operand lies: in one of the recipe's buffers that is not local, or else in one of these two.
struct Place {
  static constexpr Size arena = -1, absolute = -2;

  Size buffer;
  std::uintptr_t offset_bytes;
};

// It is told a stage's steps in order. Blocks start on cache lines.
class ArenaLayout {
 public:
  ArenaLayout(const Recipe& recipe, const Stages& stages);

  void begin(const Stage& stage, SizeValues sizes);
  // Lets the step's output be its input's memory, if that does for a copy at these sizes.
  bool try_alias(Size step, const Operator& op);
  // For a step that runs, with its operator unless that is the caller's. Returns the offset of its scratch.
  Size place(Size step, const Operator* op);
  // For every step.
  void release_dead(Size step);

  // A local temporary stays there until its stage is placed again.
  Place where(Size buffer) const { return buffers_[buffer].place; }
  bool is_placed(Size buffer) const { return buffers_[buffer].is_placed; }
  Size bytes_in(Size buffer) const { return buffers_[buffer].bytes; }
  Size bytes() const { return end_; }

 private:
  static constexpr Size none = -1;

  struct Buffer {
    Place place;
    Size bytes = 0;
    bool is_placed = true;
    Size owner = none;  // the temporary for which its block was taken, until it leaves that
    Size users = 0;     // of an owner's block
  };
  struct Gap {
    Size start, end;
  };

  bool can_take_over(Size step, const Operator& op, Size donor) const;
  void share(Size buffer, Size source, Size offset_bytes);
  Size take(Size bytes);
  void release(Size start, Size bytes);

  const Recipe& recipe_;
  const Stages& stages_;
  SizeValues sizes_;
  std::vector<Buffer> buffers_;
  std::vector<Gap> gaps_;  // in order
  Size end_ = 0;
};

}  // namespace armnn_py
