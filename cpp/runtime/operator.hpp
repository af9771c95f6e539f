// A configured kernel. It is immutable and holds no buffer address, so any number of threads may run it at once.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/checks.hpp"
#include "runtime/thread_pool.hpp"

namespace armnn_py {

inline constexpr Size cache_line = 64;
// An output of this size would leave the caches before anything reads it, so it may as well be written past them.
// On a Xeon with 48 MB of shared cache, that cost a resize 12% at 10 MB, was level at 25 MB and won 30% at 40 MB.
inline constexpr Size streaming_bytes = 24 << 20;

using Sizes = std::vector<Size>;

// A spec's field of many numbers, which Python gives as an array.
template <class T>
struct Table : std::vector<T> {
  using std::vector<T>::vector;
  Table(std::vector<T> entries) : std::vector<T>(std::move(entries)) {}
};

constexpr Size bytes_of(ElementType type) { return type_bytes[int(type)]; }

// The entry of a kernel family's table by ElementType.
template <class Entry, std::size_t count>
const Entry& for_type(const Entry (&table)[count], ElementType type) {
  require(std::size_t(type) < count, "there is no kernel for the data type");
  return table[int(type)];
}

// The buffers of one run.
struct Call {
  std::byte* const* inputs;
  std::byte* const* outputs;
  std::byte* scratch;  // aligned to a cache line

  template <class T = float>
  const T* input(int index) const {
    return reinterpret_cast<const T*>(inputs[index]);
  }
  template <class T = float>
  T* output(int index) const {
    return reinterpret_cast<T*>(outputs[index]);
  }
};

// Part of an operator's scratch, with a copy for each worker.
template <class T>
struct Scratch {
  Size offset_bytes = 0, worker_bytes = 0;

  T* of(const Call& call, int worker = 0) const {
    return reinterpret_cast<T*>(call.scratch + offset_bytes + worker * worker_bytes);
  }
};

// Null, or what was wrong with the data.
using Failure = const char*;

class Operator;
using OperatorPointer = std::shared_ptr<const Operator>;

class Operator {
 public:
  // Puts weights into a form that depends on the CPU. It needs no scratch.
  struct Packer {
    OperatorPointer op;
    Sizes layout;  // two packers of one target that agree in these numbers do the same
  };

  Operator();
  virtual ~Operator();
  virtual Failure run(const Call& call) const = 0;

  // The kernel that was picked, for profiles.
  std::string variant;
  // How many bytes `run` may touch in each buffer. A Program checks them.
  std::vector<Size> input_bytes, output_bytes;
  Size scratch_bytes = 0;
  // At these sizes it only copies its first input, so its output may as well be that memory.
  bool is_identity = false;
  // A bit for each input that it must not overwrite: one that it reads more than once, or out of order. A Program lets
  // an output be the very bytes of any other input, and lets no operands overlap in any other way.
  std::uint32_t kept_inputs = 0;
  static constexpr std::uint32_t all_inputs = UINT32_MAX;
  bool may_overwrite(std::size_t input) const { return input < 32 && !(kept_inputs >> input & 1); }
  // If there is one, it reads all the inputs of a recipe's step but the first. `run` gets the first, and its output.
  std::optional<Packer> packer;

 protected:
  template <class T>
  Scratch<T> reserve(Size count, int workers = 1) {
    const auto [offset_bytes, worker_bytes] = reserve_bytes(count, sizeof(T), workers);
    return {offset_bytes, worker_bytes};
  }

 private:
  Scratch<std::byte> reserve_bytes(Size count, Size element_bytes, int workers);
};

OperatorPointer take_ownership(const Operator* op);

// Unlike std::make_shared, this adds no class of its own for each operator.
template <class Kind, class... Arguments>
OperatorPointer new_operator(Arguments&&... arguments) {
  return take_ownership(new Kind(std::forward<Arguments>(arguments)...));
}

// A spec names its class as `Operator`. One that has several to choose from overloads this function instead.
template <class Spec>
OperatorPointer make_operator(const Target& target, const Spec& spec) {
  return new_operator<typename Spec::Operator>(target, spec);
}

}  // namespace armnn_py
