// What to compute, as plain data. A recipe names no instruction set, no thread count and no place in memory.
#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "runtime/value.hpp"

namespace armnn_py {

// Bytes that never change, shared with whoever made them.
struct Constant {
  std::shared_ptr<const std::byte> data;
  Size bytes;

  std::span<const std::byte> span() const { return {data.get(), std::size_t(bytes)}; }
  bool operator==(const Constant& other) const { return std::ranges::equal(span(), other.span()); }
};

// Buffers are numbered in the order of their lists: inputs, outputs, constants, temporaries.
struct Recipe {
  // A buffer that the caller brings.
  struct Port {
    std::string label;  // what messages call it
    Size bytes;
    bool operator==(const Port&) const = default;
  };

  struct Operand {
    Size buffer, offset_bytes;
    bool operator==(const Operand&) const = default;
  };

  struct Step {
    // Empty for a step that the caller runs, between others. It only has its operands placed.
    std::string operator_name;
    Value spec;
    std::vector<Operand> inputs, outputs;
    // The first output may take over the memory of one of this many leading inputs.
    Size in_place;
    std::string layer;  // what messages call it; may be empty
    bool operator==(const Step&) const = default;
  };

  std::vector<Port> inputs, outputs;
  std::vector<Constant> constants;
  std::vector<Size> temporary_bytes;
  std::vector<Step> steps;
  // As a step's, for the caller's buffers.
  Size in_place;

  bool operator==(const Recipe&) const = default;

  Size first_output() const { return std::ssize(inputs); }
  Size first_constant() const { return first_output() + std::ssize(outputs); }
  Size first_temporary() const { return first_constant() + std::ssize(constants); }

  Size bytes_in(Size buffer) const {
    if (buffer < first_output()) return inputs.at(buffer).bytes;
    if (buffer < first_constant()) return outputs[buffer - first_output()].bytes;
    if (buffer < first_temporary()) return constants[buffer - first_constant()].bytes;
    return temporary_bytes.at(buffer - first_temporary());
  }
};

}  // namespace armnn_py
