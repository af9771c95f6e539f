// Configures instance normalization on each instruction set, executes it, and checks the results. Exits 0 if right.
#include "operators/normalization/instance_norm.hpp"

#include <cmath>
#include <cstdio>
#include <cstring>
#include <memory>

#include "runtime/float_mode.hpp"

using namespace armnn_py;
using Floats = std::vector<float>;

constexpr Size channels = 3, positions = 50 * 70;
constexpr double eps = 1e-5;

std::byte* bytes(Floats& values) { return reinterpret_cast<std::byte*>(values.data()); }

Floats normalize(Isa isa, Floats& x, Floats& gamma, Floats& beta) {
  const StandardFloatMode mode;

  // Configure. This throws InvalidArgument for bad sizes. The operator is immutable and holds no buffer.
  const InstanceNormSpec spec{.type = ElementType::float32,
                              .batch = 1,
                              .channels = channels,
                              .positions = positions,
                              .channels_last = false,
                              .eps = eps,
                              .activation = {}};
  const InstanceNorm norm(Target(isa, /*threads=*/2), spec);

  // The caller owns all memory: at least input_bytes, output_bytes and scratch_bytes.
  Floats y(norm.output_bytes[0] / sizeof(float));
  std::vector<std::byte> memory(norm.scratch_bytes + cache_line);
  void* scratch = memory.data();
  std::size_t room = memory.size();
  std::align(cache_line, norm.scratch_bytes, scratch, room);

  // Execute, as often as needed and from any thread.
  std::byte* const inputs[] = {bytes(x), bytes(gamma), bytes(beta)};
  std::byte* const outputs[] = {bytes(y)};
  if (const Failure failure = norm.run({inputs, outputs, static_cast<std::byte*>(scratch)})) {
    throw InvalidArgument(failure);
  }
  return y;
}

// Each channel of the result has beta for its mean, and gamma for its standard deviation.
bool has_moments(const Floats& y, const Floats& gamma, const Floats& beta) {
  bool all = true;
  for (Size channel = 0; channel < channels; ++channel) {
    double sum = 0, squares = 0;
    for (Size i = channel * positions; i < (channel + 1) * positions; ++i) sum += y[i], squares += double(y[i]) * y[i];
    const double mean = sum / positions, deviation = std::sqrt(squares / positions - mean * mean);
    std::printf("channel %d: mean %.5f, standard deviation %.5f\n", int(channel), mean, deviation);
    all &= std::abs(mean - beta[channel]) < 1e-5 && std::abs(deviation - gamma[channel]) < 1e-5;
  }
  return all;
}

int main() {
  Floats x(channels * positions), gamma{1, 2, 0.5f}, beta{0, -1, 3};
  for (Size i = 0; i < std::ssize(x); ++i) x[i] = 1000 + float(i * i % 97);

  const Floats y = normalize(available_isas().front(), x, gamma, beta);
  bool same = true;
  for (const Isa isa : available_isas()) {
    same &= std::memcmp(normalize(isa, x, gamma, beta).data(), y.data(), y.size() * sizeof(float)) == 0;
  }
  std::printf("%zu instruction sets give %s bits\n", available_isas().size(), same ? "the same" : "different");
  return has_moments(y, gamma, beta) && same ? 0 : 1;
}
