// Picks the quantised kernels and their threads. The kernels go by one more feature than the float ones: how the CPU
// multiplies bytes.
#pragma once

#include "runtime/thread_pool.hpp"
#include "simd/bytes/multiply.hpp"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace armnn_py {

#define ARMNN_DECLARE_TABLES(isa)      \
  namespace isa {                      \
  template <class Table, ByteMultiply> \
  const Table& byte_table();           \
  }
ARMNN_DECLARE_TABLES(scalar)
ARMNN_DECLARE_TABLES(avx2)
ARMNN_DECLARE_TABLES(avx512)
ARMNN_DECLARE_TABLES(neon)
#undef ARMNN_DECLARE_TABLES

#if defined(__aarch64__)
inline ByteMultiply best_on_neon() {
#if defined(__linux__)
  constexpr unsigned long i8mm = 1 << 13;  // HWCAP2_I8MM, which older C libraries lack
  if (!(getauxval(AT_HWCAP) & HWCAP_ASIMDDP)) return ByteMultiply::widening;
  return getauxval(AT_HWCAP2) & i8mm ? ByteMultiply::matrix : ByteMultiply::dot;
#elif defined(__ARM_FEATURE_DOTPROD)
  return ByteMultiply::dot;
#else
  return ByteMultiply::widening;
#endif
}
#endif

#if defined(__x86_64__)
inline bool has_vnni(const Target& target) { return target.isa == Isa::avx512 && __builtin_cpu_supports("avx512vnni"); }
#endif

template <class Table>
const Table& byte_kernels_for([[maybe_unused]] const Target& target) {
  [[maybe_unused]] constexpr auto widening = ByteMultiply::widening, dot = ByteMultiply::dot;
#if defined(__x86_64__)
  if (has_vnni(target)) return avx512::byte_table<Table, dot>();
  if (target.isa != Isa::scalar) return avx2::byte_table<Table, widening>();
#elif defined(__aarch64__)
  if (!has_scalar_kernels || target.isa == Isa::neon) return neon::byte_table<Table, widening>();
#endif
  if constexpr (has_scalar_kernels) return scalar::byte_table<Table, widening>();
}

// For the products, which have a build for NEON's dot product.
template <class Table>
const Table& dot_kernels_for(const Target& target) {
#if defined(__aarch64__)
  if (target.isa == Isa::neon && best_on_neon() != ByteMultiply::widening) {
    return neon::byte_table<Table, ByteMultiply::dot>();
  }
#endif
  return byte_kernels_for<Table>(target);
}

// For those that i8mm helps too.
template <class Table>
const Table& matrix_kernels_for(const Target& target) {
#if defined(__aarch64__)
  constexpr auto matrix = ByteMultiply::matrix;
  if (target.isa == Isa::neon && best_on_neon() == matrix) return neon::byte_table<Table, matrix>();
#endif
  return dot_kernels_for<Table>(target);
}

// For deep products, which have a second build on AVX2.
template <class Table>
const Table& deep_kernels_for(const Target& target) {
#if defined(__x86_64__)
  if (target.isa != Isa::scalar && !has_vnni(target)) {
    return avx2::byte_table<Table, ByteMultiply::paired>();
  }
#endif
  return matrix_kernels_for<Table>(target);
}

// Quantised layers are short. One that ran alone between two that share their pixels would cost more, in moving those
// between the cores' caches, than it saves; so they share smaller jobs than other layers do.
inline int byte_threads_for(const Target& target, double cycles) { return threads_for(target, 4 * cycles); }

}  // namespace armnn_py
