// Runs the packers whose result depends on the CPU: see Operator::packer.
#pragma once

#include <functional>
#include <map>

#include "runtime/operator.hpp"
#include "runtime/recipe.hpp"

namespace armnn_py {

// Packed constants, for the programs of one target to share. Each lives as long as a program reads it.
class PackedWeights {
 public:
  // Returns so many bytes that start on a cache line, or throws.
  using Allocate = std::function<std::shared_ptr<std::byte>(Size)>;

  explicit PackedWeights(Allocate allocate) : allocate_(std::move(allocate)) {}

  Constant pack(const Operator::Packer& packer, const std::vector<Constant>& sources);
  void forget_unused();

 private:
  // The packer's layout, and the addresses of its sources.
  using Key = std::pair<Sizes, std::vector<std::uintptr_t>>;

  Allocate allocate_;
  std::map<Key, std::weak_ptr<const std::byte>> entries_;
};

// For weights that are not constant: an operator that packs them into its scratch in each run.
OperatorPointer packing_each_run(OperatorPointer op);

}  // namespace armnn_py
