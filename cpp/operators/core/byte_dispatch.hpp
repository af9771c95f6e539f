// Picks the quantised kernels and their threads. The kernels go by one more feature than the float ones: a dot product
// of bytes.
#pragma once

#include "runtime/thread_pool.hpp"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace armnn_py {

#define ARMNN_DECLARE_TABLES(isa)     \
  namespace isa {                     \
  template <class Table, bool HasDot> \
  const Table& byte_table();          \
  }
ARMNN_DECLARE_TABLES(scalar)
ARMNN_DECLARE_TABLES(avx2)
ARMNN_DECLARE_TABLES(avx512)
ARMNN_DECLARE_TABLES(neon)
#undef ARMNN_DECLARE_TABLES

template <class Table>
const Table& byte_kernels_for([[maybe_unused]] const Target& target) {
#if defined(__x86_64__)
  if (target.isa == Isa::avx512 && __builtin_cpu_supports("avx512vnni")) return avx512::byte_table<Table, true>();
  if (target.isa != Isa::scalar) return avx2::byte_table<Table, false>();
#elif defined(__aarch64__)
#if defined(__linux__)
  const bool has_dot = getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#elif defined(__ARM_FEATURE_DOTPROD)
  const bool has_dot = true;
#else
  const bool has_dot = false;
#endif
  if (target.isa == Isa::neon) return has_dot ? neon::byte_table<Table, true>() : neon::byte_table<Table, false>();
#endif
  return scalar::byte_table<Table, false>();
}

// Quantised layers are short. One that ran alone between two that share their pixels would cost more, in moving those
// between the cores' caches, than it saves; so they share smaller jobs than other layers do.
inline int byte_threads_for(const Target& target, double cycles) { return threads_for(target, 4 * cycles); }

}  // namespace armnn_py
