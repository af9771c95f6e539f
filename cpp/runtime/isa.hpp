// The instruction sets of this CPU, and each one's kernels.
#pragma once

#include <vector>

namespace armnn_py {

enum class Isa { scalar, avx2, avx512, neon };

// The C library for aarch64 leaves them out, since every such CPU has NEON.
#ifdef ARMNN_PY_NEON_ONLY
inline constexpr bool has_scalar_kernels = false;
#else
inline constexpr bool has_scalar_kernels = true;
#endif

// Best first, scalar last.
const std::vector<Isa>& available_isas();

// Where an operator runs.
struct Target {
  static constexpr int max_threads = 256;

  // Throws if this CPU lacks the instruction set.
  Target(Isa isa, int threads);

  const Isa isa;
  const int threads;
};

#define ARMNN_DECLARE_TABLES(isa) \
  namespace isa {                 \
  template <class Table>          \
  const Table& table();           \
  }
ARMNN_DECLARE_TABLES(scalar)
ARMNN_DECLARE_TABLES(avx2)
ARMNN_DECLARE_TABLES(avx512)
ARMNN_DECLARE_TABLES(neon)
#undef ARMNN_DECLARE_TABLES

// One family's table of functions, such as GemmKernels, as compiled for the target.
template <class Table>
const Table& kernels_for([[maybe_unused]] const Target& target) {
#if defined(__x86_64__)
  if (target.isa == Isa::avx512) return avx512::table<Table>();
  if (target.isa == Isa::avx2) return avx2::table<Table>();
#elif defined(__aarch64__)
  if (!has_scalar_kernels || target.isa == Isa::neon) return neon::table<Table>();
#endif
  if constexpr (has_scalar_kernels) return scalar::table<Table>();
}

}  // namespace armnn_py
