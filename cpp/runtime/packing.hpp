// Runs the packers whose result depends on the CPU: see Operator::packer.
#pragma once

#include <map>
#include <mutex>

#include "runtime/memory.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// The packed constants of one program. Each is made once, by whichever thread needs it first.
class PackedWeights {
 public:
  explicit PackedWeights(std::shared_ptr<MemoryLimit> limit) : limit_(std::move(limit)) {}
  ~PackedWeights() { limit_->held -= bytes_; }

  const std::byte* pack(const Operator::Packer& packer, const std::vector<std::byte*>& sources);
  Size bytes() const { return bytes_; }

 private:
  struct Entry {
    Sizes layout;
    const std::byte* data;
  };

  std::byte* room_for(Size bytes);

  std::shared_ptr<MemoryLimit> limit_;
  std::mutex mutex_;
  std::map<std::vector<std::byte*>, std::vector<Entry>> entries_;  // by their sources
  std::vector<Memory> slabs_;
  Size free_bytes_ = 0;  // at the end of the last slab
  std::atomic<Size> bytes_ = 0;
};

// For weights that are not constant: an operator that packs them into its scratch in each run.
OperatorPointer packing_each_run(OperatorPointer op);

}  // namespace armnn_py
