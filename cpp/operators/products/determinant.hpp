// The determinants of square float64 matrices, by Gaussian elimination with the largest pivot of each column.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

struct DeterminantSpec {
  using Operator = class Determinant;
  Size count, side;
  ARMNN_FIELDS(DeterminantSpec, count, side);
};

class Determinant final : public Operator {
 public:
  Determinant(const Target& target, const DeterminantSpec& spec);
  Failure run(const Call& call) const override;

 private:
  Size count_, side_;
  int threads_;
  Scratch<double> copies_;
};

}  // namespace armnn_py
