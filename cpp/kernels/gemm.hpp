// The matrix product behind every convolution and dense layer: output = activation(bias + A * B + residual).
//
// Each output is one chain of fused multiply-adds from its bias along k, so no tile shape or block size changes a bit.
#pragma once

#include "kernels/activation.hpp"

namespace armnn_py {

// B is packed in panels of this many columns, alike on every instruction set. The last panel is padded with zeros.
//
//   panel 0:  k=0: b[0,0] ... b[0,15]    k=1: b[1,0] ... b[1,15]    ...
//   panel 1:  k=0: b[0,16] ... b[0,31]   ...
//
// A range of columns that starts at a multiple of 16 is itself such a matrix.
inline constexpr int panel_width = 16;

struct Gemm {
  // A is read where it lies. Along k, a row is `runs` runs of `run_length` adjacent elements:
  // element i of run r of row m is a[row_offsets[m] + run_offsets[r] + i].
  // Without the tables, row m is the one run at a[m * row_stride].
  const float* a;
  Size rows;
  Size row_stride = 0;
  Size run_length;
  const Size* row_offsets = nullptr;
  const Size* run_offsets = nullptr;
  Size runs = 1;

  const float* panels;
  Size panel_depth = runs * run_length;  // more where B is a range of the rows that the panels hold
  Size columns;

  float* output;
  Size output_stride;
  const float* bias = nullptr;
  Size bias_stride = 0;             // not 0 for a matrix of sums to go on from, which may be the output
  const float* residual = nullptr;  // apart from the output
  bool is_gated = false;            // the residual multiplies the sums
  const float* slopes = nullptr;    // for each column, what multiplies a negative sum before the activation
  Activation activation = {};
  bool backwards = false;  // starts with B's last columns, which a product before may have left in the cache
};

struct GemmKernels {
  void (*multiply)(const Gemm&);
  // Runs multiply-adds at the highest rate that the core has, and returns how many it did.
  Size (*saturate_fma)(Size rounds);
};

}  // namespace armnn_py
