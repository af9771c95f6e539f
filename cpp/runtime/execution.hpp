// One run of a program, on the caller's buffers.
#pragma once

#include <chrono>

#include "runtime/program.hpp"

namespace armnn_py {

using Bytes = std::span<std::byte>;

class Execution {
 public:
  // `buffers` are the program's inputs and then its outputs. Throws, and has written nothing, unless all are large
  // enough and no output or scratch overlaps another buffer.
  Execution(const Program& program, std::span<const Bytes> buffers, Bytes scratch);

  // Runs the steps from `first` to before `end` in the standard floating-point mode, but stops between two once
  // `patience` is over. Returns the next step to run. Throws if an operator finds its data wrong.
  Size run(Size first, Size end, std::chrono::nanoseconds patience);

 private:
  const Program& program_;
  // The arena and the buffers, and then room for one step's operands.
  std::vector<std::byte*> pointers_;
};

}  // namespace armnn_py
