// A recipe made ready for one target: its operators are built, its weights packed and its temporaries placed.
// A program is immutable, so any number of threads may run it at once, each in an Execution of its own.
#pragma once

#include "runtime/packing.hpp"

namespace armnn_py {

class Program {
 public:
  // Where an operand lies: in one of a run's buffers, which are the arena, the inputs and the outputs, or in a
  // constant.
  struct Place {
    Size buffer, offset_bytes;
    const std::byte* constant = nullptr;
  };

  struct Step {
    OperatorPointer op;  // null for a step of the caller's
    std::vector<Place> inputs, outputs;
    Size scratch_offset_bytes;
    std::string layer;
  };

  // Throws unless every step stays within its buffers, and writes only to outputs and temporaries.
  Program(const Recipe& recipe, const Target& target, PackedWeights& packed);

  // What a run's arena needs, with room to align it.
  Size scratch_size() const { return arena_bytes > 0 ? sum({arena_bytes, cache_line - 1}) : 0; }

  // Ports are numbered through the inputs, and then the outputs.
  Size port_count() const { return std::ssize(inputs) + std::ssize(outputs); }
  const Recipe::Port& port(Size number) const {
    return number < std::ssize(inputs) ? inputs[number] : outputs[number - std::ssize(inputs)];
  }

  std::vector<Recipe::Port> inputs, outputs;
  Size in_place;
  std::vector<Step> steps;
  std::vector<Constant> constants;  // those that the steps read, each once
  Size arena_bytes;
  std::vector<Size> temporary_offsets;
  Size most_operands = 0;
};

}  // namespace armnn_py
