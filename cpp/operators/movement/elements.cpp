#include "operators/movement/elements.hpp"

#include <atomic>
#include <cmath>
#include <cstring>
#include <functional>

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
    return walk_.in_batches(call.inputs[1], first, end, [=, this](Size i, const Size* places, Size count) {
      const Size size = Bytes ? Bytes : bytes, step = Bytes ? Bytes : unit;
      if (scatters_) {
        for (Size j = 0; j < count; ++j) std::memcpy(output + places[j] * step, input + (i + j) * size, size);
      } else {
#pragma GCC unroll 4
        for (Size j = 0; j < count; ++j) std::memcpy(output + (i + j) * size, input + places[j] * step, size);
      }
    });
  }

  IndexWalk walk_;
  Size element_bytes_, count_;
  bool scatters_;
  int threads_;
};

struct Multiply {
  // The 1u keeps small integers from being promoted to int, which could overflow.
  auto operator()(auto a, auto b) const { return 1u * a * b; }
};

// NaN propagates, and -0 is below +0.
template <bool is_max, class T>
T extreme(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (a != a || b != b) return a + b;
    if (a == b) return std::signbit(a) == is_max ? b : a;
  }
  return is_max ? std::max(a, b) : std::min(a, b);
}

// The scatters that compute. Only `scatter` depends on the type.
class Combining final : public Operator {
 public:
  using Scatter = Failure (*)(const IndexWalk&, const Call&);

  Combining(const IndexWalk& walk, Size element_bytes, Scatter scatter, Size scratch_per_element = 0)
      : walk_(walk), scatter_(scatter) {
    variant = "combine";
    input_bytes = {product({walk.count(), walk.block, element_bytes}), walk.indices_bytes()};
    output_bytes = {product({walk.data_size, element_bytes})};
    reserve<std::byte>(product({walk.data_size, scratch_per_element}));
  }

  Failure run(const Call& call) const override { return scatter_(walk_, call); }

 private:
  IndexWalk walk_;
  Scatter scatter_;
};

// Calls apply(place, update) for each element.
template <class T, class Apply>
Failure for_each_update(const IndexWalk& walk, const Call& call, Apply apply) {
  const T* updates = call.input<T>(0);
  return walk.in_batches(call.inputs[1], 0, walk.count(),
                         [&, block = walk.block](Size, const Size* places, Size count) {
                           if (block == 1) {
                             for (Size i = 0; i < count; ++i) apply(places[i], *updates++);
                             return;
                           }
                           for (Size i = 0; i < count; ++i, updates += block) {
                             for (Size j = 0, place = places[i]; j < block; ++j) apply(place + j, updates[j]);
                           }
                         });
}

template <class T, class Combine>
Combining::Scatter scatter_with(Combine) {
  return [](const IndexWalk& walk, const Call& call) {
    T* const data = call.output<T>(0);
    return for_each_update<T>(walk, call,
                              [=](Size place, T update) { data[place] = T(Combine{}(data[place], update)); });
  };
}

template <class T>
struct Group {
  std::conditional_t<std::is_integral_v<T>, __int128, double> total;
  Size count;
};

// The data counts as one term. The mean of integers is exact, and is rounded down.
template <class T>
Failure scatter_mean(const IndexWalk& walk, const Call& call) {
  T* const data = call.output<T>(0);
  Group<T>* const groups = Scratch<Group<T>>().of(call);  // all that Combining reserves
  for (Size i = 0; i < walk.data_size; ++i) groups[i] = {data[i], 1};
  const Failure failure = for_each_update<T>(
      walk, call, [=](Size place, T update) { groups[place].total += update, ++groups[place].count; });
  for (Size i = 0; i < walk.data_size; ++i) {
    const auto [total, count] = groups[i];
    if (count > 1) data[i] = T((std::is_integral_v<T> && total < 0 ? total - (count - 1) : total) / count);
  }
  return failure;
}

}  // namespace

OperatorPointer make_operator(const Target& target, const GatherElementsSpec& spec) {
  require(spec.element_bytes > 0, "there is nothing to copy");
  return new_operator<CopyElements>(target, spec.walk, spec.element_bytes, false);
}

OperatorPointer make_operator(const Target& target, const ScatterElementsSpec& spec) {
  using enum ScatterReduction;
  using Byte = std::uint8_t;
  const auto& walk = spec.walk;
  if (spec.reduction == replace) return new_operator<CopyElements>(target, walk, bytes_of(spec.type), true);
  if (spec.type == ElementType::boolean && spec.reduction != mean) {
    const auto either = scatter_with<Byte>([](Byte a, Byte b) { return a || b; });
    const auto both = scatter_with<Byte>([](Byte a, Byte b) { return a && b; });
    return new_operator<Combining>(walk, 1, spec.reduction == add || spec.reduction == max ? either : both);
  }
  Size scratch_per_element = 0;
  const auto scatter = by_number_type(spec.type, [&]<class T>(T) -> Combining::Scatter {
    if (spec.reduction == add) return scatter_with<Unsigned<T>>(std::plus<>());
    if (spec.reduction == mul) return scatter_with<Unsigned<T>>(Multiply());
    if (spec.reduction == max) return scatter_with<T>([](T a, T b) { return extreme<true>(a, b); });
    if (spec.reduction == min) return scatter_with<T>([](T a, T b) { return extreme<false>(a, b); });
    scratch_per_element = sizeof(Group<T>);
    return scatter_mean<T>;
  });
  return new_operator<Combining>(walk, bytes_of(spec.type), scatter, scratch_per_element);
}

}  // namespace armnn_py
