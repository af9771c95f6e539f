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
  using Quantities = std::vector<Quantity>;

  // A buffer that the caller brings.
  struct Port {
    std::string label;  // what messages call it
    Quantity bytes;
    // An input's open sizes are variables. An output has only the last `rank` of its axes.
    Quantities shape;
    Quantity rank;
    std::string expected;  // the shape, for messages
    Size updates;          // the input that an output may be the very buffer of, or -1
    bool operator==(const Port&) const = default;
  };

  struct Operand {
    Size buffer;
    Quantity offset_bytes;
    bool operator==(const Operand&) const = default;
  };

  // What a step can do.
  struct Compute {
    std::string operator_name;
    Value spec;
    // The first output may take over the memory of one of this many leading inputs.
    Size in_place;
    bool operator==(const Compute&) const = default;
  };
  // The caller runs it. It only has its operands placed.
  struct CallBack {
    bool operator==(const CallBack&) const = default;
  };
  // Gives the variables the values of the integers in its one input. A single byte is a truth value.
  struct ReadSizes {
    std::vector<Size> variables;
    Size element_bytes;
    bool operator==(const ReadSizes&) const = default;
  };
  // Gives the variables these values, all at once, and goes on at another step.
  struct Jump {
    Size target;
    std::vector<Size> variables;
    Quantities values;
    bool operator==(const Jump&) const = default;
  };

  struct Step {
    std::variant<Compute, CallBack, ReadSizes, Jump> action;
    std::vector<Operand> inputs, outputs;
    Quantities when;    // it is skipped if any of these is 0
    std::string layer;  // what messages call it; may be empty
    bool operator==(const Step&) const = default;
  };

  // What must hold of the sizes, when a run gets as far as `step`.
  struct Condition {
    Size step;
    Quantity holds;
    std::string layer;
    // The message: these texts, with the sizes between them.
    std::vector<std::string> texts;
    Quantities sizes;
    bool operator==(const Condition&) const = default;
  };

  std::vector<Expression> expressions;
  std::vector<Port> inputs, outputs;
  std::vector<Constant> constants;
  Quantities temporary_bytes;
  std::vector<Step> steps;
  std::vector<Condition> conditions;
  // As a step's, for the caller's buffers.
  Size in_place;

  bool operator==(const Recipe&) const = default;

  Size first_output() const { return std::ssize(inputs); }
  Size first_constant() const { return first_output() + std::ssize(outputs); }
  Size first_temporary() const { return first_constant() + std::ssize(constants); }
  Size buffer_count() const { return first_temporary() + std::ssize(temporary_bytes); }
  bool is_constant(Size buffer) const { return buffer >= first_constant() && buffer < first_temporary(); }

  const Port& port(Size buffer) const {
    return buffer < first_output() ? inputs[buffer] : outputs[buffer - first_output()];
  }

  Quantity bytes_in(Size buffer) const {
    if (buffer < first_constant()) return port(buffer).bytes;
    if (buffer < first_temporary()) return {constants[buffer - first_constant()].bytes};
    return temporary_bytes[buffer - first_temporary()];
  }
};

}  // namespace armnn_py
