// The recurrent product of a single sequence. It has the bits of kernels/gemm.hpp, whose panels it reads.
//
// One row uses each weight once, so the multipliers wait for the cache half of the time. They spend that time on the
// input product of later steps, which uses each of its weights for many rows.
#pragma once

#include "kernels/gemm.hpp"

namespace armnn_py {

struct RowProduct {
  const float* row;
  Size depth;
  const float* panels;
  Size columns;  // whole panels
  float* output;
  // From the last columns to the first.
  bool backwards;
};

// A product of `RnnRowKernels::spare_rows` rows, done a little at a time.
struct SpareProduct {
  const float* transposed_rows;
  Size depth;
  const float* panels;
  Size columns;  // whole panels
  const float* bias;
  float* output;
  Size output_stride;
  // How far it has come: the columns before `column` are complete.
  Size column = 0, k = 0;
};

struct RnnRowKernels {
  Size spare_rows;
  // Advances the second product by at most as many multiply-adds as the first has.
  void (*multiply)(const RowProduct&, SpareProduct&);
};

}  // namespace armnn_py
