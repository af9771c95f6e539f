// A stage at the sizes that it last ran at: its operators, and the places of their operands.
#pragma once

#include "runtime/arena.hpp"
#include "runtime/program.hpp"

namespace armnn_py {

class ShapedStage {
 public:
  // A step, ready to run. Its inputs and then its outputs are `places` from `first_place` to `end_place`.
  struct Launch {
    bool is_skipped;
    const Operator* op;  // null unless it computes
    Size first_place, input_count, end_place, scratch_offset_bytes;
  };

  ShapedStage(const Program& program, Size number);

  // Brings the stage to the values that the variables have in `sizes`, which for the same ones again is one comparison.
  // Otherwise it evaluates its expressions there, checks its conditions, builds the operators whose specs have changed,
  // and places its arena.
  void reshape(Sizes& sizes, ArenaLayout& layout);

  const Stage& stage() const { return stage_; }
  const Launch& launch(Size step) const { return launches_[step - stage_.first_step]; }

  std::vector<Place> places;
  // For the stage's `ports` and its `carried` temporaries.
  Sizes port_bytes, carried_bytes;
  std::vector<Sizes> port_shapes;  // of those that are outputs
  Sizes jump_values;
  Size arena_bytes = 0;

 private:
  struct Operators : Program::Built {
    Sizes built_for;
    bool is_current = false;
  };

  void check_conditions(SizeValues sizes) const;
  void measure_buffers(SizeValues sizes, const ArenaLayout& layout);
  const Program::Built& operators_for(Size step, SizeValues sizes);
  Launch prepare(Size step, SizeValues sizes, ArenaLayout& layout);

  const Program& program_;
  const Stage& stage_;
  bool is_shaped_ = false;
  Sizes variables_;
  std::vector<Operators> operators_;  // by spec
  std::vector<Launch> launches_;
};

}  // namespace armnn_py
