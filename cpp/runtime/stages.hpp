// Cuts a recipe into stages: runs of steps during which no size changes, and which no jump enters or leaves midway.
// A stage is the unit of reshaping, so a size that a step writes reshapes only the stages that depend on it.
#pragma once

#include "runtime/operator.hpp"
#include "runtime/recipe.hpp"

namespace armnn_py {

// Calls body(), and gives what it throws the layer's name.
template <class Body>
auto in_layer(const std::string& layer, Body body) {
  try {
    return body();
  } catch (InvalidArgument& error) {
    if (error.layer.empty()) error.layer = layer;
    throw;
  }
}

struct Stage {
  // The steps of a stage that have one spec share an operator.
  struct Spec {
    Size first_step;
    Sizes expressions;  // those that it names
  };

  Size first_step, end_step;
  Sizes conditions;
  // All that its sizes depend on, and what is computed from those, in order.
  Sizes variables, expressions;
  std::vector<Spec> specs;
  // The buffers that it uses. Temporaries that no other stage uses are local, and lie in the arena.
  Sizes ports, constants, carried, local;
};

struct Stages {
  // Throws unless every number in the recipe names something of the right kind.
  explicit Stages(const Recipe& recipe);

  struct StepFacts {
    Size stage, spec = -1;
    // Nothing else writes its one output, which is local, and nothing changes its first input later.
    bool may_alias = false;
  };
  struct BufferFacts {
    Size first_step = -1, last_step = -1, last_write = -1, writes = 0;
    Size last_stage = -1;  // that must find its contents
    bool is_local = false;
  };

  std::vector<Stage> list;
  // There is one more than there are steps, for the end.
  std::vector<StepFacts> steps;
  std::vector<BufferFacts> buffers;
  Size most_operands = 0;

 private:
  void cut(const Recipe& recipe);
  void find_lifetimes(const Recipe& recipe);
  void list_buffers(const Recipe& recipe, Stage& stage);
  void list_specs(const Recipe& recipe, Stage& stage);
};

}  // namespace armnn_py
