#include "runtime/execution.hpp"

#include <ctime>

#include "runtime/float_mode.hpp"

namespace armnn_py {
namespace {

// It is read after every step, and a precise clock would cost as much as a small step does.
std::chrono::nanoseconds coarse_time() {
#ifdef CLOCK_MONOTONIC_COARSE
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
#else
  return std::chrono::steady_clock::now().time_since_epoch();
#endif
}

bool overlap(Bytes a, Bytes b) {
  return !a.empty() && !b.empty() && a.data() < b.data() + b.size() && b.data() < a.data() + a.size();
}

void check_size(std::string_view label, Bytes buffer, Size needed) {
  if (std::ssize(buffer) >= needed) return;
  throw InvalidArgument(std::string(label) + " has " + std::to_string(buffer.size()) + " bytes, but needs " +
                        std::to_string(needed));
}

// The first output may be exactly one of the first `in_place` inputs.
void check_apart(const Program& program, std::span<const Bytes> buffers, Size output) {
  const Size inputs = std::ssize(program.inputs);
  for (Size other = 0; other < output; ++other) {
    const Bytes a = buffers[output], b = buffers[other];
    if (!overlap(a, b)) continue;
    const std::string &own = program.port(output).label, &others = program.port(other).label;
    if (other >= inputs) throw InvalidArgument(own + " overlaps " + others);
    if (output > inputs || other >= program.in_place) {
      throw InvalidArgument(own + " overlaps " + others + "; use a separate buffer");
    }
    if (a.data() != b.data() || a.size() != b.size()) {
      throw InvalidArgument(own + " partly overlaps " + others + "; use the very same buffer or a separate one");
    }
  }
}

}  // namespace

Execution::Execution(const Program& program, std::span<const Bytes> buffers, Bytes scratch)
    : program_(program), pointers_(1 + buffers.size() + program.most_operands) {
  require(std::ssize(buffers) == program.port_count(), "the number of inputs or outputs is wrong");
  check_size("scratch", scratch, program.scratch_size());
  for (Size number = 0; number < std::ssize(buffers); ++number) {
    if (number >= std::ssize(program.inputs)) check_apart(program, buffers, number);
    check_size(program.port(number).label, buffers[number], program.port(number).bytes);
    require(!overlap(scratch, buffers[number]), "scratch overlaps an input or output");
    pointers_[1 + number] = buffers[number].data();
  }
  pointers_[0] = scratch.data() + (program.arena_bytes > 0 ? -std::uintptr_t(scratch.data()) % cache_line : 0);
}

Size Execution::run(Size first, Size end, std::chrono::nanoseconds patience) {
  require(0 <= first && first < end && end <= std::ssize(program_.steps), "there are no such steps");
  const StandardFloatMode mode;
  const auto deadline = coarse_time() + patience;
  std::byte** const operands = pointers_.data() + 1 + program_.port_count();
  do {
    const Program::Step& step = program_.steps[first];
    require(step.op != nullptr, "a step is the caller's to run");
    std::byte** next = operands;
    for (const auto* places : {&step.inputs, &step.outputs}) {
      for (const auto [buffer, offset, constant] : *places) {
        *next++ = (constant ? const_cast<std::byte*>(constant) : pointers_[buffer]) + offset;
      }
    }
    const Call call{operands, operands + step.inputs.size(), pointers_[0] + step.scratch_offset_bytes};
    if (const Failure failure = step.op->run(call)) throw InvalidArgument(failure, step.layer);
  } while (++first < end && coarse_time() < deadline);
  return first;
}

}  // namespace armnn_py
