#include "operators/signals/fft.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

namespace armnn_py {
namespace {

// exp(-2 pi i k / order). Integers bring the angle within an eighth of a turn, where Taylor's series is short.
Phasor root(Size k, Size order) {
  const Size quarters = (8 * k + order) / (2 * order);
  const double angle = double(4 * k - quarters * order) / double(order) * (std::numbers::pi / 2);
  double sine = 1, cosine = 1;
  ARMNN_UNROLL
  for (int n = 12; n > 0; n -= 2) {
    sine = 1 - sine * (angle * angle * (1.0 / (n * (n + 1))));
    cosine = 1 - cosine * (angle * angle * (1.0 / (n * (n - 1))));
  }
  const float c = float(cosine), s = float(sine * angle);
  const Phasor turned[] = {{c, -s}, {-s, -c}, {-c, s}, {s, c}};
  return turned[quarters % 4];
}

Size padded_length(Size length) {
  Size rest = length;
  for (int radix : FourierKernels::radices) {
    while (rest % radix == 0) rest /= radix;
  }
  if (rest == 1) return length;
  const Size least = 2 * length - 1;
  return round_up(least, Size(std::bit_ceil(std::uint64_t(least)) / 8));
}

}  // namespace

void write_roots(Size order, Size count, Phasor* table) {
  const Size computed = order % 4 == 0 ? std::min(order / 4, count) : count;
  for (Size k = 0; k < computed; ++k) table[k] = root(k, order);
  for (Size k = computed; k < count; ++k) table[k] = {table[k - computed].imaginary, -table[k - computed].real};
}

void Workspace::clear(Size first, Size end) const {
  for (float* plane : {data.real, data.imaginary}) std::fill(plane + first * lanes, plane + end * lanes, 0.0f);
}

Fft::Fft(const FourierKernels& kernels, Size length) : kernels_(kernels), length_(length) {
  require(0 < length && length < Size(1) << 56, "the length of a transform is not from 1 to 2^56");
  padded_ = padded_length(length);
}

void Fft::write_table(Phasor* table, Workspace space) const {
  write_roots(padded_, padded_, table);
  if (is_direct()) return;
  Phasor *const chirp = table + padded_, *const filter = chirp + length_;
  space.clear(0, padded_);
  for (Size k = 0, square = 0; k < length_; square = (square + 2 * k + 1) % (2 * length_), ++k) {
    chirp[k] = root(square, 2 * length_);
    for (Size row : {k, (padded_ - k) % padded_}) {
      space.data.real[row] = chirp[k].real, space.data.imaginary[row] = -chirp[k].imaginary;
    }
  }
  run_passes(space, table);
  for (Size k = 0; k < padded_; ++k) {
    filter[k] = {space.data.real[k] / float(padded_), space.data.imaginary[k] / float(padded_)};
  }
}

void Fft::transform(Workspace& space, const Phasor* table) const {
  if (is_direct()) return run_passes(space, table);
  const Phasor *const chirp = table + padded_, *const filter = chirp + length_;
  kernels_.multiply(space.data, space.lanes, length_, chirp);
  space.clear(length_, padded_);
  run_passes(space, table);
  kernels_.multiply(space.data, space.lanes, padded_, filter);
  space.swap_parts();
  run_passes(space, table);
  space.swap_parts();
  kernels_.multiply(space.data, space.lanes, length_, chirp);
}

void Fft::run_passes(Workspace& space, const Phasor* roots) const {
  Size left = padded_, done = 1;
  ARMNN_UNROLL
  for (int kind = 0; kind < std::ssize(FourierKernels::radices); ++kind) {
    for (const int radix = FourierKernels::radices[kind]; left % radix == 0; done *= radix) {
      left /= radix;
      kernels_.pass[kind](space.data, space.spare, left, done * space.lanes, roots, done);
      std::swap(space.data, space.spare);
    }
  }
}

}  // namespace armnn_py
