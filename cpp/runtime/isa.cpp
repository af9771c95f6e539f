#include "runtime/isa.hpp"

#include <algorithm>

#include "runtime/checks.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace armnn_py {
namespace {

std::vector<Isa> detect() {
  std::vector<Isa> found;
#if defined(__x86_64__)
  unsigned eax, ebx, ecx, edx;
  const bool f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
  if (f16c && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
      found.push_back(Isa::avx512);
    }
    found.push_back(Isa::avx2);
  }
#elif defined(__aarch64__)
  found.push_back(Isa::neon);
#endif
  if (has_scalar_kernels) found.push_back(Isa::scalar);
  return found;
}

}  // namespace

const std::vector<Isa>& available_isas() {
  static const std::vector<Isa> isas = detect();
  return isas;
}

Target::Target(Isa isa, int threads) : isa(isa), threads(threads) {
  require(std::ranges::count(available_isas(), isa) == 1, "this CPU lacks the instruction set");
  require(threads >= 1 && threads <= max_threads, "the thread count is out of range");
}

}  // namespace armnn_py
