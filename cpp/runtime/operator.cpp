#include "runtime/operator.hpp"

namespace armnn_py {

// Not in the header, where each operator would get a copy.
Operator::Operator() = default;
Operator::~Operator() = default;

OperatorPointer take_ownership(const Operator* op) { return OperatorPointer(op); }

Scratch<std::byte> Operator::reserve_bytes(Size count, Size element_bytes, int workers) {
  const Scratch<std::byte> part{scratch_bytes, round_up(product({count, element_bytes}), cache_line)};
  scratch_bytes = sum({scratch_bytes, product({part.worker_bytes, workers})});
  return part;
}

}  // namespace armnn_py
