#include "runtime/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "runtime/operator.hpp"

namespace armnn_py {
namespace {

constexpr Size mapped_bytes = 128 << 10;

std::string with_commas(Size number) {
  const std::string digits = std::to_string(number);
  std::string text;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    if (i > 0 && (digits.size() - i) % 3 == 0) text += ',';
    text += digits[i];
  }
  return text;
}

}  // namespace

void MemoryLimit::refuse(std::string_view what, Size bytes, const std::string& layer) const {
  const std::string beside = held > 0 ? ", beside " + with_commas(held) + " of constants" : "";
  throw TooLarge(std::string(what) + " would take " + with_commas(bytes) + " bytes" + beside + "; max_memory is " +
                     with_commas(limit),
                 layer);
}

Memory::Memory(Size bytes) {
  if (bytes < mapped_bytes) {
    constexpr auto alignment = std::align_val_t(cache_line);
    data_.reset(static_cast<std::byte*>(operator new(bytes, alignment)),
                [](void* data) { operator delete(data, alignment); });
  } else {
    void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    constexpr Size huge_page_bytes = 2 << 20;
    if (bytes >= 2 * huge_page_bytes) madvise(pages, bytes, MADV_HUGEPAGE);
#endif
    data_.reset(static_cast<std::byte*>(pages), [bytes](void* data) { munmap(data, bytes); });
  }
  size_ = bytes;
}

Memory SpareMemory::take(Size bytes) {
  if (spare_.empty()) return Memory(bytes);
  const auto best = std::ranges::min_element(spare_, {}, [&](const Memory& memory) {
    return std::pair(memory.size() < bytes, std::abs(memory.size() - bytes));
  });
  Memory memory = std::move(*best);
  *best = std::move(spare_.back());
  spare_.pop_back();
  return memory.size() >= bytes ? std::move(memory) : grown(bytes, memory.size());
}

}  // namespace armnn_py
