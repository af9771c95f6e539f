// Keeps a bad spec from taking the machine's memory or time while its operator is built.
#pragma once

#include "runtime/checks.hpp"

namespace armnn_py {

// Returns `entries`, if a table may have so many.
inline Size table_size(Size entries) {
  require(entries >= 0 && entries <= Size(1) << 28, "a table would have more than 2^28 entries");
  return entries;
}

// For a quantised tensor's offset or bound, to which kernels add in 32 bits.
inline void check_steps(Size steps) { require(steps >= -(1 << 24) && steps <= 1 << 24, "an offset is beyond 2^24"); }

// Whether some such numbers can be added without overflow.
constexpr bool is_modest(Size number) { return number >= -(Size(1) << 60) && number <= Size(1) << 60; }

}  // namespace armnn_py
