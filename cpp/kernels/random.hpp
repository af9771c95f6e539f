// Random numbers from Threefry-2x32 with 20 rounds. Number i depends on the key and on i alone.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

struct RandomKernels {
  // Each writes the numbers from `first` on. Those must not cross a multiple of 2^32.
  using Draw = void (*)(std::uint64_t key, Size first, Size count, float offset, float scale, float* output);
  // offset + scale * u, where u is a multiple of 2^-24 in [0, 1).
  Draw uniform;
  // offset + scale * z, where z is a standard normal number, by the method of Box and Muller.
  Draw normal;
  // The two words of each number, the first in the low bits.
  void (*words)(std::uint64_t key, Size first, Size count, std::uint64_t* output);
};

}  // namespace armnn_py
