#include "operators/selection/positions.hpp"

#include "kernels/selection.hpp"

namespace armnn_py {
namespace {

class CountTrue final : public Operator {
 public:
  CountTrue(const Target& target, Size size) : kernels_(kernels_for<SelectionKernels>(target)), size_(size) {
    variant = "count";
    input_bytes = {product({size})};
    output_bytes = {sizeof(Size)};
  }

  Failure run(const Call& call) const override {
    *call.output<Size>(0) = kernels_.count_true(call.input<std::uint8_t>(0), size_);
    return nullptr;
  }

 private:
  const SelectionKernels& kernels_;
  Size size_;
};

class FindTrue final : public Operator {
 public:
  FindTrue(const Target& target, const FindTrueSpec& spec)
      : kernels_(kernels_for<SelectionKernels>(target)), spec_(spec) {
    variant = "find";
    input_bytes = {product({spec.size})};
    output_bytes = {product({spec.count, sizeof(Size)})};
  }

  Failure run(const Call& call) const override {
    const Size found = kernels_.find_true(call.input<std::uint8_t>(0), spec_.size, call.output<Size>(0), spec_.count);
    return found == spec_.count ? nullptr : "fewer elements are true than were counted";
  }

 private:
  const SelectionKernels& kernels_;
  FindTrueSpec spec_;
};

class Unravel final : public Operator {
 public:
  explicit Unravel(const UnravelSpec& spec) : spec_(spec) {
    require(!spec.shape.empty(), "there are no coordinates");
    for (Size size : spec.shape) size_ = product({size_, size});
    variant = "unravel";
    input_bytes = {product({spec.count, sizeof(Size)})};
    output_bytes = {product({std::ssize(spec.shape), spec.count, sizeof(Size)})};
  }

  Failure run(const Call& call) const override {
    constexpr Size piece = 1024;
    const Size count = spec_.count, last = std::ssize(spec_.shape) - 1;
    for (Size first = 0; first < count; first += piece) {
      const Size n = std::min(piece, count - first), size = size_;
      const Size* const positions = call.input<Size>(0) + first;
      // The last row holds what the axes so far have left of each position.
      Size *const output = call.output<Size>(0) + first, *const rests = output + last * count;
      for (Size i = 0; i < n; ++i) {
        if (std::uint64_t(rests[i] = positions[i]) >= std::uint64_t(size)) return "a position lies outside the tensor";
      }
      for (Size axis = 0, stride = size; axis < last; ++axis) {
        divide(rests, n, stride /= spec_.shape[axis], output + axis * count);
      }
    }
    return nullptr;
  }

 private:
  // Neighbours mostly have the same quotient.
  static void divide(Size* rests, Size n, Size divisor, Size* quotients) {
    for (Size i = 0, quotient = 0, taken = 0; i < n; ++i) {
      const Size rest = rests[i];
      if (std::uint64_t(rest - taken) >= std::uint64_t(divisor)) quotient = rest / divisor, taken = quotient * divisor;
      quotients[i] = quotient, rests[i] = rest - taken;
    }
  }

  UnravelSpec spec_;
  Size size_ = 1;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const CountTrueSpec& spec) {
  return new_operator<CountTrue>(target, spec.size);
}

OperatorPointer make_operator(const Target& target, const FindTrueSpec& spec) {
  return new_operator<FindTrue>(target, spec);
}

OperatorPointer make_operator(const Target&, const UnravelSpec& spec) { return new_operator<Unravel>(spec); }

}  // namespace armnn_py
