#include "operators/movement/elements.hpp"

#include <atomic>
#include <cmath>
#include <cstring>

#include "operators/core/by_number_type.hpp"

namespace armnn_py {
namespace {

class CopyElements final : public Operator {
 public:
  CopyElements(const Target& target, const IndexWalk& walk, Size element_bytes, bool scatters)
      : walk_(walk), element_bytes_(element_bytes), count_(walk.count()), scatters_(scatters) {
    const Size indexed = product({walk.data_size, element_bytes}), dense = product({count_, walk.block, element_bytes});
    kept_inputs = all_inputs;
    variant = scatters ? "scatter" : "gather";
    input_bytes = {scatters ? dense : indexed, walk.indices_bytes()};
    output_bytes = {scatters ? indexed : dense};
    // Indices may repeat, so a scatter keeps their order.
    threads_ = scatters ? 1 : threads_for(target, 3.0 * double(count_) + double(dense) / 12);
  }

  Failure run(const Call& call) const override {
    const Size bytes = walk_.block == 1 ? element_bytes_ : 0, share = ceil_div(count_, threads_);
    const auto copier = bytes == 1   ? &CopyElements::copy<1>
                        : bytes == 2 ? &CopyElements::copy<2>
                        : bytes == 4 ? &CopyElements::copy<4>
                        : bytes == 8 ? &CopyElements::copy<8>
                                     : &CopyElements::copy<0>;
    std::atomic<Failure> failure = nullptr;
    parallel_for(threads_, ceil_div(count_, share), [&](Size task, int) {
      if (const Failure own = (this->*copier)(call, task * share, std::min(count_, (task + 1) * share))) failure = own;
    });
    return failure;
  }

 private:
  // `Bytes` is the size of an element where each block is one, or else 0.
  template <Size Bytes>
  Failure copy(const Call& call, Size first, Size end) const {
    const Size unit = element_bytes_, bytes = walk_.block * unit;
    const std::byte* const input = call.inputs[0];
    std::byte* const output = call.outputs[0];
    const auto gather = [=](Size i, Size place) {
      std::memcpy(output + i * (Bytes ? Bytes : bytes), input + place * (Bytes ? Bytes : unit), Bytes ? Bytes : bytes);
    };
    const auto scatter = [=](Size i, Size place) {
      std::memcpy(output + place * (Bytes ? Bytes : unit), input + i * (Bytes ? Bytes : bytes), Bytes ? Bytes : bytes);
    };
    return scatters_ ? walk_.for_each(call.inputs[1], first, end, scatter)
                     : walk_.for_each(call.inputs[1], first, end, gather);
  }

  IndexWalk walk_;
  Size element_bytes_, count_;
  bool scatters_;
  int threads_;
};

// Integers wrap around.
template <class T>
using Arithmetic = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

// NaN propagates, and -0 is below +0.
template <bool is_max, class T>
T extreme(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (a != a || b != b) return a + b;
    if (a == b) return std::signbit(a) == is_max ? b : a;
  }
  return is_max ? std::max(a, b) : std::min(a, b);
}

// What the scatters that compute have in common.
template <class T>
class Combining : public Operator {
 protected:
  explicit Combining(const IndexWalk& walk) : walk_(walk), count_(walk.count()) {
    variant = "combine";
    input_bytes = {product({count_, walk.block, sizeof(T)}), walk.indices_bytes()};
    output_bytes = {product({walk.data_size, sizeof(T)})};
  }

  // Calls apply(place, update) for each element.
  template <class Apply>
  Failure for_each_update(const Call& call, Apply apply) const {
    const T* const updates = call.input<T>(0);
    return walk_.for_each(call.inputs[1], 0, count_, [=, block = walk_.block](Size i, Size place) {
      if (block == 1) return apply(place, updates[i]);
      for (Size j = 0; j < block; ++j) apply(place + j, updates[i * block + j]);
    });
  }

  IndexWalk walk_;
  Size count_;
};

template <class T, class Combine>
class ScatterWith final : public Combining<T> {
 public:
  explicit ScatterWith(const IndexWalk& walk) : Combining<T>(walk) {}

  Failure run(const Call& call) const override {
    T* const data = call.output<T>(0);
    return this->for_each_update(call, [=](Size place, T update) { data[place] = T(Combine{}(data[place], update)); });
  }
};

// The data counts as one term. The mean of integers is exact, and is rounded down.
template <class T>
class ScatterMean final : public Combining<T> {
 public:
  explicit ScatterMean(const IndexWalk& walk)
      : Combining<T>(walk), groups_(this->template reserve<Group>(walk.data_size)) {}

  Failure run(const Call& call) const override {
    T* const data = call.output<T>(0);
    Group* const groups = groups_.of(call);
    const Size size = this->walk_.data_size;
    for (Size i = 0; i < size; ++i) groups[i] = {data[i], 1};
    const Failure failure = this->for_each_update(
        call, [=](Size place, T update) { groups[place].total += update, ++groups[place].count; });
    for (Size i = 0; i < size; ++i) {
      const auto [total, count] = groups[i];
      if (count > 1) data[i] = T((std::is_integral_v<T> && total < 0 ? total - (count - 1) : total) / count);
    }
    return failure;
  }

 private:
  struct Group {
    std::conditional_t<std::is_integral_v<T>, __int128, double> total;
    Size count;
  };
  Scratch<Group> groups_;
};

template <class T, class Combine>
OperatorPointer scatter_with(const IndexWalk& walk, Combine) {
  return std::make_shared<ScatterWith<T, Combine>>(walk);
}

}  // namespace

OperatorPointer make_operator(const Target& target, const GatherElementsSpec& spec) {
  require(spec.element_bytes > 0, "there is nothing to copy");
  return std::make_shared<CopyElements>(target, spec.walk, spec.element_bytes, false);
}

OperatorPointer make_operator(const Target& target, const ScatterElementsSpec& spec) {
  using enum ScatterReduction;
  using Byte = std::uint8_t;
  const auto& walk = spec.walk;
  if (spec.reduction == replace) return std::make_shared<CopyElements>(target, walk, bytes_of(spec.type), true);
  if (spec.type == ElementType::boolean && spec.reduction != mean) {
    return spec.reduction == add || spec.reduction == max
               ? scatter_with<Byte>(walk, [](Byte a, Byte b) { return a || b; })
               : scatter_with<Byte>(walk, [](Byte a, Byte b) { return a && b; });
  }
  return by_number_type(spec.type, [&]<class T>(T) -> OperatorPointer {
    if (spec.reduction == add) return scatter_with<T>(walk, [](T a, T b) { return Arithmetic<T>(a) + b; });
    if (spec.reduction == mul) return scatter_with<T>(walk, [](T a, T b) { return Arithmetic<T>(a) * b; });
    if (spec.reduction == max) return scatter_with<T>(walk, [](T a, T b) { return extreme<true>(a, b); });
    if (spec.reduction == min) return scatter_with<T>(walk, [](T a, T b) { return extreme<false>(a, b); });
    return std::make_shared<ScatterMean<T>>(walk);
  });
}

}  // namespace armnn_py
