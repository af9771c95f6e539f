#include "operators/signals/random.hpp"

#include <algorithm>
#include <atomic>
#include <limits>

#include "kernels/random.hpp"

namespace armnn_py {
namespace {

// Each integer is encrypted under the key so far.
std::uint64_t key_of(const RandomKernels& kernels, const Sizes& stream) {
  std::uint64_t key = 0;
  for (Size part : stream) kernels.words(key, part, 1, &key);
  return key;
}

class Random final : public Operator {
 public:
  Random(const Target& target, const RandomSpec& spec)
      : count_(spec.count), threads_(threads_for(target, 8 * double(spec.count))) {
    const RandomKernels& kernels = kernels_for<RandomKernels>(target);
    const bool is_normal = spec.distribution == Distribution::normal;
    draw_ = is_normal ? kernels.normal : kernels.uniform;
    key_ = key_of(kernels, spec.stream);
    variant = is_normal ? "normal" : "uniform";
    input_bytes.assign(2, sizeof(float));
    output_bytes = {product({count_, sizeof(float)})};
  }

  Failure run(const Call& call) const override {
    parallel_for(threads_, ceil_div(count_, share), [&](Size task, int) {
      const Size first = task * share;
      draw_(key_, first, std::min(share, count_ - first), *call.input(0), *call.input(1), call.output(0) + first);
    });
    return nullptr;
  }

 private:
  static constexpr Size share = 2048;  // divides 2^32

  Size count_;
  int threads_;
  RandomKernels::Draw draw_;
  std::uint64_t key_;
};

class Multinomial final : public Operator {
 public:
  Multinomial(const Target& target, const MultinomialSpec& spec)
      : spec_(spec), kernels_(kernels_for<RandomKernels>(target)), key_(key_of(kernels_, spec.stream)) {
    require(spec.classes > 0, "there is no class");
    const double cycles = double(spec.rows) * (4 * double(spec.classes) + 50 * double(spec.samples));
    threads_ = int(std::clamp<Size>(spec.rows, 1, threads_for(target, cycles)));
    sums_ = reserve<double>(spec.classes, threads_);
    variant = "multinomial";
    input_bytes = {product({spec.rows, spec.classes, sizeof(float)})};
    output_bytes = {product({spec.rows, spec.samples, sizeof(std::uint64_t)})};
  }

  Failure run(const Call& call) const override {
    std::atomic<bool> failed = false;
    parallel_for(threads_, spec_.rows, [&](Size row, int worker) {
      double* const sums = sums_.of(call, worker);
      if (accumulate(call.input(0) + row * spec_.classes, sums)) {
        draw(sums, row * spec_.samples, call.output<std::uint64_t>(0));
      } else {
        failed = true;
      }
    });
    return failed ? "a row has no valid probabilities" : nullptr;
  }

 private:
  bool accumulate(const float* weights, double* sums) const {
    double total = 0;
    for (Size i = 0; i < spec_.classes; ++i) {
      if (!(weights[i] >= 0)) return false;
      sums[i] = total += weights[i];
    }
    return 0 < total && total < std::numeric_limits<double>::infinity();
  }

  void draw(const double* sums, Size first, std::uint64_t* output) const {
    const Size end = first + spec_.samples, last = spec_.classes - 1;
    for (Size start = first, stop; start < end; start = stop) {
      stop = std::min(end, (start | UINT32_MAX) + 1);
      kernels_.words(key_, start, stop - start, output + start);
    }
    for (Size i = first; i < end; ++i) {
      // It stays below the total, so a class of weight 0 is never drawn.
      const double point = double(output[i] >> 11) * 0x1p-53 * sums[last];
      output[i] = std::upper_bound(sums, sums + last, point) - sums;
    }
  }

  MultinomialSpec spec_;
  const RandomKernels& kernels_;
  std::uint64_t key_;
  int threads_;
  Scratch<double> sums_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const RandomSpec& spec) {
  return new_operator<Random>(target, spec);
}

OperatorPointer make_operator(const Target& target, const MultinomialSpec& spec) {
  return new_operator<Multinomial>(target, spec);
}

}  // namespace armnn_py
