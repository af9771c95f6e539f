// Packs `batch` matrices of `depth` rows into the panels that kernels/gemm.hpp draws.
#pragma once

#include "kernels/copy.hpp"
#include "kernels/gemm.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// Element (k, column) lies at data[k * depth_stride + column * column_stride]; one of the two strides is 1,
// unless all columns are the same one.
struct StridedMatrix {
  const float* data;
  Size depth, depth_stride, columns, column_stride;
};

// Writes the panel that starts at `first_column`.
void pack_panel(const CopyKernels& kernels, const StridedMatrix& matrix, Size first_column, float* panel);

struct PackPanelsSpec {
  using Operator = class PackPanels;
  Size batch, columns, depth;
  bool by_columns;  // a matrix is stored column after column, and not row after row
  bool has_halves;  // elements have 16 bits, and not 32
  ARMNN_FIELDS(PackPanelsSpec, batch, columns, depth, by_columns, has_halves);
};

class PackPanels final : public Operator {
 public:
  PackPanels(const Target& target, const PackPanelsSpec& spec);
  Failure run(const Call& call) const override;

 private:
  void pack_halves(const std::uint16_t* matrix, Size first_column, std::uint16_t* panel) const;

  const CopyKernels& kernels_;
  Size batch_, columns_, depth_;
  bool by_columns_, has_halves_;
  int threads_;
};

}  // namespace armnn_py
