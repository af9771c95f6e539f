// The matrix product behind every convolution: output = activation(bias + A * B + residual).
//
// Each output is one chain of fused multiply-adds from its bias along k, so no tile shape or block size changes a bit.
#pragma once

#include "kernels/activation.hpp"

namespace armnn_py {

// B is packed in panels of this many columns, alike on every instruction set. The last panel is padded with zeros.
//
//   panel 0:  k=0: b[0,0] ... b[0,15]    k=1: b[1,0] ... b[1,15]    ...
//   panel 1:  k=0: b[0,16] ... b[0,31]   ...
inline constexpr int panel_width = 16;

struct Gemm {
  // A is read where it lies. Along k, a row is `runs` runs of `run_length` adjacent elements:
  // element i of run r of row m is a[row_offsets[m] + run_offsets[r] + i].
  const float* a;
  const Size* row_offsets;
  Size rows;
  const Size* run_offsets;
  Size runs;
  Size run_length;

  const float* panels;
  Size columns;

  float* output;
  Size output_stride;
  const float* bias = nullptr;
  const float* residual = nullptr;  // laid out like the output, and apart from it
  Activation activation = {};
};

struct GemmKernels {
  void (*multiply)(const Gemm&);
  // One multiply-add per lane, `rounds` times over enough registers to fill the pipes. Returns their number.
  Size (*saturate_fma)(Size rounds);
};

}  // namespace armnn_py
