// Packs `batch` matrices, each stored column by column, into the panels that kernels/gemm.hpp draws.
#pragma once

#include "kernels/copy.hpp"
#include "kernels/gemm.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

class PackPanels final : public Operator {
 public:
  PackPanels(const Target& target, Size batch, Size columns, Size depth);
  Failure run(const Call& call) const override;

 private:
  const CopyKernels& kernels_;
  Size batch_, columns_, depth_;
  int threads_;
};

}  // namespace armnn_py
