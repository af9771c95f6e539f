// An exported model that is ready to run. It is immutable, and serves any number of contexts.
#pragma once

#include "exported/tensor.hpp"
#include "runtime/program.hpp"

namespace armnn_py::exported {

// An input, an output or a state, as users are told of it.
struct Port {
  std::string name;
  const DataType* type;
  Sizes shape;       // -1 where it is open
  double scale = 0;  // 0 unless it is quantised as a whole
  Size zero_point = 0;
  // The recipe's buffers, or -1. An input of any rank tells its rank by the rows of an empty one.
  Size input = -1, output = -1, rank = -1;
  Tensor first;  // of a state
};

struct Interface {
  // Throws unless each of the recipe's ports has exactly one use.
  Interface(const Contents& file, const Recipe& recipe);

  std::vector<Port> inputs, outputs, states;
  std::vector<const DataType*> types;  // by buffer
  Sizes options;                       // the buffers that a plain run leaves empty
};

const char* name_of(Isa isa);
// Throws unless this CPU has it.
Isa isa_named(std::string_view name);
// The machine's memory, as a limit.
Size installed_memory();

class Model {
 public:
  Model(Contents contents, const Target& target, Size max_memory);

  const Contents file;
  const Target target;
  const Program program;
  const Interface interface;
};

}  // namespace armnn_py::exported
