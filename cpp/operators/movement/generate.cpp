#include "operators/movement/generate.hpp"

#include <algorithm>

namespace armnn_py {
namespace {

template <class T>
class WriteSizes final : public Operator {
 public:
  explicit WriteSizes(const Sizes& values) : values_(values) {
    variant = "sizes";
    output_bytes = {product({std::ssize(values), sizeof(T)})};
  }

  Failure run(const Call& call) const override {
    std::ranges::transform(values_, call.output<T>(0), [](Size value) { return T(value); });
    return nullptr;
  }

 private:
  Sizes values_;
};

template <class T>
class Range final : public Operator {
 public:
  explicit Range(const RangeSpec& spec) : count_(spec.count), accumulates_(spec.accumulates) {
    variant = "range";
    input_bytes.assign(2, sizeof(T));
    output_bytes = {product({spec.count, sizeof(T)})};
  }

  Failure run(const Call& call) const override {
    const T start = *call.input<T>(0), step = *call.input<T>(1);
    T* const output = call.output<T>(0);
    if (accumulates_ || std::is_integral_v<T>) {
      T value = start;
      for (Size i = 0; i < count_; ++i, value += step) output[i] = value;
    } else {
      for (Size i = 0; i < count_; ++i) output[i] = start + T(i) * step;
    }
    return nullptr;
  }

 private:
  Size count_;
  bool accumulates_;
};

}  // namespace

OperatorPointer make_operator(const Target&, const WriteSizesSpec& spec) {
  if (spec.type == ElementType::int64) return new_operator<WriteSizes<std::int64_t>>(spec.values);
  if (spec.type == ElementType::int32) return new_operator<WriteSizes<std::int32_t>>(spec.values);
  require(spec.type == ElementType::boolean, "there is no kernel for the data type");
  return new_operator<WriteSizes<bool>>(spec.values);
}

OperatorPointer make_operator(const Target&, const RangeSpec& spec) {
  if (spec.type == ElementType::int64) return new_operator<Range<std::uint64_t>>(spec);
  if (spec.type == ElementType::float32) return new_operator<Range<float>>(spec);
  require(spec.type == ElementType::float64, "there is no kernel for the data type");
  return new_operator<Range<double>>(spec);
}

}  // namespace armnn_py
