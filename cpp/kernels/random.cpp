#include "kernels/random.hpp"

#include "simd/trigonometry.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

struct Words {
  Int first, second;
};

ARMNN_INLINE Int top_bits(Int word, int count) { return word >> (32 - count) & std::int32_t((1u << count) - 1); }

// For the counters from `counter` on.
ARMNN_INLINE Words threefry(std::uint64_t key, Size counter) {
  constexpr int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  const std::int32_t low = std::int32_t(key), high = std::int32_t(key >> 32);
  const Int keys[] = {low, high, low ^ high ^ 0x1BD11BDA};
  Int a = truncate_to_int(lane_numbers()) + std::int32_t(counter) + keys[0], b = keys[1] + std::int32_t(counter >> 32);
  ARMNN_UNROLL
  for (int round = 0; round < 20; ++round) {
    a = a + b;
    b = (b << rotations[round % 8] | top_bits(b, rotations[round % 8])) ^ a;
    const int group = round / 4 + 1;
    if (round % 4 == 3) a = a + keys[group % 3], b = b + keys[(group + 1) % 3] + group;
  }
  return {a, b};
}

ARMNN_INLINE Float as_uniform(Words words) { return to_float(top_bits(words.first, 24)) * 0x1p-24f; }

ARMNN_INLINE Float as_normal(Words words) {
  // In (0, 1]. Floats are dense near 0, so all 31 bits count there, and the tails reach 6.6 deviations.
  const Float u = (to_float(top_bits(words.first, 31)) + 0.5f) * 0x1p-31f;
  // The low bits count quarter turns, and the high ones give a rest between -pi / 4 and pi / 4.
  const ReducedAngle angle{words.second, (to_float(words.second >> 8) + 0.5f) * (half_pi[0] * 0x1p-24f)};
  return sqrt(log(u) * -2.0f) * sin_of(angle);
}

template <Float standard(Words)>
void draw(std::uint64_t key, Size first, Size count, float offset, float scale, float* output) {
  for (Size i = 0; i < count; i += width) {
    const Float numbers = fma(standard(threefry(key, first + i)), scale, offset);
    i + width <= count ? store(output + i, numbers) : store(output + i, numbers, int(count - i));
  }
}

void words(std::uint64_t key, Size first, Size count, std::uint64_t* output) {
  for (Size i = 0; i < count; i += width) {
    const Words both = threefry(key, first + i);
    std::int32_t low[width], high[width];
    store(low, both.first);
    store(high, both.second);
    for (int lane = 0; lane < smaller(width, count - i); ++lane) {
      output[i + lane] = std::uint64_t(high[lane]) << 32 | std::uint32_t(low[lane]);
    }
  }
}

}  // namespace

template <>
const RandomKernels& table() {
  static constexpr RandomKernels kernels{draw<as_uniform>, draw<as_normal>, words};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
