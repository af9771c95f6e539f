#include "runtime/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "runtime/operator.hpp"

namespace armnn_py {
namespace {

constexpr Size mapped_bytes = 128 << 10, huge_page_bytes = 2 << 20;

// A huge page is some 15 times quicker to touch first than its small ones. So it serves wherever 3/4 of it are needed.
std::shared_ptr<std::byte> map_pages(Size bytes) {
  const Size huge_bytes = sum({bytes, huge_page_bytes / 4}) / huge_page_bytes * huge_page_bytes;
  const Size length = huge_bytes ? sum({std::max(bytes, huge_bytes), huge_page_bytes}) : bytes;
  void* const pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  std::byte* const start = static_cast<std::byte*>(pages) + (huge_bytes ? -std::uintptr_t(pages) % huge_page_bytes : 0);
#ifdef MADV_HUGEPAGE
  if (huge_bytes) madvise(start, huge_bytes, MADV_HUGEPAGE);
#endif
  return {start, [=](std::byte*) { munmap(pages, length); }};
}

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
    data_ = map_pages(bytes);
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
