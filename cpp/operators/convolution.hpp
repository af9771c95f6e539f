// Direct convolution, channels-last. Inputs: data, weights in panels (one matrix per group), bias.
//
// A task is a patch of output pixels. It copies the padded input under the patch into a window that stays in cache,
// and the GEMM kernel reads that through offset tables. An input that needs no padding is read where it lies.
#pragma once

#include "kernels/gemm.hpp"
#include "operators/convolution_geometry.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

class Convolution final : public Operator {
 public:
  Convolution(const Target& target, ConvolutionGeometry geometry, Activation activation);
  Failure run(const Call& call) const override;

 private:
  struct Patch {
    Size sample, slice, row, rows, column, columns;
  };

  Patch patch_at(Size index) const;
  const float* fill_window(const Call& call, const Patch& patch, int worker) const;

  const GemmKernels& kernels_;
  ConvolutionGeometry shape_;
  Activation activation_;
  int threads_;

  Size patch_rows_, patch_columns_, patches_;
  // Where there are too few patches for the threads, they share out the output channels too.
  Size task_channels_;
  Size window_row_stride_, window_slice_stride_;
  std::vector<Size> row_offsets_, run_offsets_;
  Size run_length_;
  Scratch<float> window_;
};

}  // namespace armnn_py
