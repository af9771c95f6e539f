// The memory that programs allocate, and the limit that it counts against.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/checks.hpp"

namespace armnn_py {

// One model's `max_memory`, and what its constants take of that.
struct MemoryLimit {
  explicit MemoryLimit(Size limit = INT64_MAX) : limit(limit) {}

  Size room() const { return limit - held; }
  // Throws TooLarge unless so many bytes fit beside the constants.
  void check_room(std::string_view what, Size bytes, const std::string& layer = {}) const {
    if (bytes > room()) refuse(what, bytes, layer);
  }

  const Size limit;
  std::atomic<Size> held = 0;

 private:
  [[noreturn]] void refuse(std::string_view what, Size bytes, const std::string& layer) const;
};

// Uninitialised bytes that start on a cache line. Large ones go back to the system when they are freed, so that a
// process that has seen many sizes is no larger than one that has seen only the largest.
class Memory {
 public:
  Memory() = default;
  explicit Memory(Size bytes);
  Memory(Memory&& other) noexcept { *this = std::move(other); }
  Memory& operator=(Memory&& other) noexcept {
    std::swap(data_, other.data_), std::swap(size_, other.size_);
    return *this;
  }

  std::byte* data() const { return data_.get(); }
  Size size() const { return size_; }
  // Keeps the bytes from being freed.
  std::shared_ptr<const void> share() const { return data_; }

 private:
  std::shared_ptr<std::byte> data_;
  Size size_ = 0;
};

// Memory to replace some that has proved too small. A size that has grown will grow again, as a decoder's do with each
// token, so it gets some pages more; they cost nothing until they are touched.
inline Memory grown(Size bytes, Size former) { return Memory(std::max(bytes, former + former / 2)); }

// Memory that is free for the next use.
class SpareMemory {
 public:
  Memory take(Size bytes);
  void give_back(Memory memory) {
    if (memory.data()) spare_.push_back(std::move(memory));
  }
  void clear() { spare_.clear(); }

 private:
  std::vector<Memory> spare_;
};

}  // namespace armnn_py
