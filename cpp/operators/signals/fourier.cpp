#include "operators/signals/fourier.hpp"

#include <algorithm>
#include <bit>

#include "operators/signals/fft.hpp"

namespace armnn_py {
namespace {

// What the table's writer and its reader agree on. The table is the Fft's, and then the roots that untangle pairs.
class Planned : public Operator {
 protected:
  Planned(const Target& target, const FourierTransform& transform)
      : kernels_(kernels_for<FourierKernels>(target)),
        length_(transform.length),
        in_pairs_(transform.parts == 1 && !transform.inverse && length_ % 2 == 0),
        fft_(kernels_, in_pairs_ ? length_ / 2 : length_) {}

  Size pair_roots() const { return in_pairs_ ? length_ / 4 + 1 : 0; }
  Size table_bytes() const { return product({fft_.table_size() + pair_roots(), sizeof(Phasor)}); }

  void reserve_workspace(Size rows, int lanes, int workers) {
    // The spare line keeps planes whose size is a power of two out of each other's sets in the cache.
    lanes_ = lanes, plane_ = round_up(product({rows, lanes}), cache_line) + 3 * cache_line;
    planes_ = reserve<float>(product({4, plane_}), workers);
  }
  Workspace workspace(const Call& call, int worker) const {
    float* const start = planes_.of(call, worker);
    return {{start, start + plane_}, {start + 2 * plane_, start + 3 * plane_}, lanes_};
  }

  const FourierKernels& kernels_;
  const Size length_;
  // Two real samples pass for one complex one, which halves the work.
  const bool in_pairs_;
  const Fft fft_;
  int lanes_;

 private:
  Size plane_;
  Scratch<float> planes_;
};

class FourierTable final : public Planned {
 public:
  FourierTable(const Target& target, const FourierTableSpec& spec) : Planned(target, spec.transform) {
    variant = "roots";
    output_bytes = {product({spec.floats, sizeof(float)})};
    require(table_bytes() <= output_bytes[0], "the table of a transform is too short");
    reserve_workspace(fft_.is_direct() ? 0 : fft_.rows(), 1, 1);
  }

  Failure run(const Call& call) const override {
    Phasor* const table = call.output<Phasor>(0);
    fft_.write_table(table, workspace(call, 0));
    write_roots(length_, pair_roots(), table + fft_.table_size());
    std::fill(call.outputs[0] + table_bytes(), call.outputs[0] + output_bytes[0], std::byte{});
    return nullptr;
  }
};

class Fourier final : public Planned {
 public:
  Fourier(const Target& target, const FourierSpec& spec)
      : Planned(target, spec.transform), spec_(spec), signals_(product({spec.rows, spec.frames})) {
    const auto [length, parts, inverse, onesided] = spec.transform;
    const Size half = length / 2 + 1;
    gives_real_ = inverse && onesided;
    taken_ = std::min(gives_real_ ? half : length, spec.samples);
    written_ = gives_real_ ? length : 2 * (onesided ? half : length);
    require(spec.frames > 0 && sum({product({spec.frames - 1, spec.frame_step}), taken_}) <= spec.samples,
            "a frame lies outside the signal");
    variant = fft_.is_direct() ? "fft" : "bluestein";
    input_bytes = {product({spec.rows, spec.samples, parts, sizeof(float)}), table_bytes()};
    if (spec.has_window) input_bytes.push_back(product({length, sizeof(float)}));
    output_bytes = {product({signals_, written_, sizeof(float)})};

    // A signal alone has vectors along itself in all but the first passes. So do long ones, to stay in the cache.
    const bool side_by_side = 4 * signals_ > kernels_.width && fft_.rows() <= longest_side_by_side;
    const int lanes = side_by_side ? kernels_.width : 1;
    const double cycles = double(fft_.rows()) * double(std::bit_width(std::uint64_t(fft_.rows())) + 8);
    const Size blocks = ceil_div(signals_, lanes);
    threads_ = int(std::clamp<Size>(blocks, 1, threads_for(target, double(blocks) * cycles)));
    share_ = lanes * ceil_div(512, length);
    reserve_workspace(std::max(fft_.rows(), in_pairs_ && onesided ? half : length), lanes, threads_);
  }

  Failure run(const Call& call) const override {
    parallel_for(threads_, ceil_div(signals_, share_), [&](Size task, int worker) {
      const Size end = std::min(signals_, (task + 1) * share_);
      for (Size first = task * share_; first < end; first += lanes_) run_block(call, first, workspace(call, worker));
    });
    return nullptr;
  }

 private:
  static constexpr Size longest_side_by_side = 8192;

  void run_block(const Call& call, Size first, Workspace space) const {
    const auto [length, parts, inverse, onesided] = spec_.transform;
    const float* sources[logical_lanes];
    float* targets[logical_lanes];
    Size signal = first, row = first / spec_.frames, frame = first % spec_.frames;
    for (int lane = 0; lane < lanes_; ++lane) {
      sources[lane] = call.input(0) + (row * spec_.samples + frame * spec_.frame_step) * parts;
      targets[lane] = call.output(0) + signal * written_;
      // Spare lanes repeat the last signal.
      if (signal + 1 == signals_) continue;
      ++signal;
      if (++frame == spec_.frames) frame = 0, ++row;
    }

    const int planes = in_pairs_ ? 2 : int(parts);
    const Size floats = taken_ * parts, rows = in_pairs_ ? length / 2 : length;
    if (floats < 2 * rows) space.clear(planes == 2 ? floats / 2 : 0, rows);
    kernels_.read(sources, lanes_, floats, planes, spec_.has_window ? call.input(2) : nullptr, int(parts), space.data);
    if (gives_real_) make_symmetric(space.data, true);
    transform(space, call.input<Phasor>(1));
    if (parts == 1 && !gives_real_) make_symmetric(space.data, !onesided);
    kernels_.write(space.data, lanes_, written_, gives_real_ ? 1 : 2, inverse ? float(length) : 1, targets);
  }

  void transform(Workspace& space, const Phasor* table) const {
    if (spec_.transform.inverse) space.swap_parts();
    fft_.transform(space, table);
    if (spec_.transform.inverse) space.swap_parts();
    if (in_pairs_) {
      kernels_.untangle(space.data, space.spare, lanes_, length_ / 2, table + fft_.table_size());
      std::swap(space.data, space.spare);
    }
  }

  // In the spectrum of a real signal, bin length - k is the conjugate of bin k. One that is its own partner is real.
  void make_symmetric(Planes bins, bool both_sides) const {
    std::fill_n(bins.imaginary, lanes_, 0.0f);
    if (length_ % 2 == 0) std::fill_n(bins.imaginary + length_ / 2 * lanes_, lanes_, 0.0f);
    for (Size k = 1; both_sides && 2 * k < length_; ++k) {
      const Size from = k * lanes_, to = (length_ - k) * lanes_;
      for (int lane = 0; lane < lanes_; ++lane) {
        bins.real[to + lane] = bins.real[from + lane], bins.imaginary[to + lane] = -bins.imaginary[from + lane];
      }
    }
  }

  FourierSpec spec_;
  Size signals_, share_;
  Size taken_, written_;  // for one signal: samples, and floats
  bool gives_real_;
  int threads_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const FourierTableSpec& spec) {
  return new_operator<FourierTable>(target, spec);
}

OperatorPointer make_operator(const Target& target, const FourierSpec& spec) {
  return new_operator<Fourier>(target, spec);
}

}  // namespace armnn_py
