// The tensors that go into and come out of an exported model, and the digest of their bits.
#pragma once

#include "exported/format.hpp"
#include "runtime/operator.hpp"

namespace armnn_py::exported {

struct DataType {
  const char* name;  // as Python's DataType prints
  Size bytes;
  // The elements whose bits under `mask` are above `highest` all mean the same: NaN, or true.
  std::uint64_t mask = 0, highest = 0;

  static const DataType& named(std::string_view name);
};

// It is row-major, and does not own its bytes.
struct Tensor {
  const DataType* type = nullptr;
  Sizes shape;
  std::span<const std::byte> bytes;
};

Size bytes_for(const DataType& type, const Sizes& shape);
// From a record with `type`, `shape`, `offset` and `bytes`.
Tensor tensor_in(const Contents& file, const Node& record);

// FNV-1a of 64 bits, in hexadecimal. A NaN or a true counts as having all bits set, since CPUs make different ones.
std::string digest(const DataType& type, std::span<const std::byte> bytes);

}  // namespace armnn_py::exported
