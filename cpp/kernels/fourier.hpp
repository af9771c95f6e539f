// The steps of a fast Fourier transform, on several signals side by side. No result depends on how many those are.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

// Complex numbers, in rows of `lanes` floats: one row for each sample, and one lane for each signal.
struct Planes {
  float *real, *imaginary;
};

// An entry of a table.
struct Phasor {
  float real, imaginary;
};

struct FourierKernels {
  static constexpr int radices[] = {4, 2, 3, 5, 7};

  // `lanes` is 1 or this.
  int width;
  // Reads `count` floats of each signal. With 2 `parts` they go to the planes in turn, and with 1 to the real one.
  // Float i is multiplied by window[i / floats_per_weight], if there is a window.
  void (*read)(const float* const* signals, int lanes, Size count, int parts, const float* window,
               int floats_per_weight, Planes to);
  // The reverse. Each float is divided by `divisor`.
  void (*write)(Planes from, int lanes, Size count, int parts, float divisor, float* const* signals);
  // One pass of Stockham's algorithm, by radix, over [radix][count][run] floats to [count][radix][run].
  // roots[k * stride] is exp(-2 pi i k / (radix * count)).
  void (*pass[5])(Planes from, Planes to, Size count, Size run, const Phasor* roots, Size stride);
  // From the transform of `half` pairs of real samples, the bins 0 to `half` of the samples' own.
  // roots[k] is exp(-pi i k / half).
  void (*untangle)(Planes from, Planes to, int lanes, Size half, const Phasor* roots);
  // Multiplies row k by factors[k].
  void (*multiply)(Planes rows, int lanes, Size count, const Phasor* factors);
};

}  // namespace armnn_py
