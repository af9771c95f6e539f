#include "operators/movement/reorder.hpp"

#include <limits>
#include <utility>

namespace armnn_py {
namespace {

// A block of floats on the stack, well inside the first-level cache.
constexpr Size block_elements = 4096;

// Calls body(zero of the type) if it is an integer with more digits than a float.
template <class Body>
bool if_wide_integer(ElementType type, const Body& body) {
  return (type == ElementType::int32 && body(std::int32_t{})) ||
         (type == ElementType::uint32 && body(std::uint32_t{})) ||
         (type == ElementType::int64 && body(std::int64_t{})) || (type == ElementType::uint64 && body(std::uint64_t{}));
}

// False, with nothing done, for the types that lose nothing on the way through float32.
bool convert_exactly(ElementType from, ElementType to, const void* input, void* output, Size count) {
  return if_wide_integer(from, [&]<class From>(From) {
    return if_wide_integer(to, [&]<class To>(To) {
      constexpr To lowest = std::numeric_limits<To>::min(), highest = std::numeric_limits<To>::max();
      for (Size i = 0; i < count; ++i) {
        const From value = static_cast<const From*>(input)[i];
        static_cast<To*>(output)[i] = std::in_range<To>(value) ? To(value) : value > 0 ? highest : lowest;
      }
      return true;
    });
  });
}

}  // namespace

Convert::Convert(const Target& target, const ConvertSpec& spec)
    : kernels_(kernels_for<ConvertKernels>(target)),
      from_(spec.input_type),
      to_(spec.output_type),
      scaled_(spec.scale_strides.has_value()),
      flush_denormals_(spec.flush_denormals),
      outer_(spec.shape, {spec.scale_strides.value_or(Sizes())}),
      threads_(threads_for(target, double(outer_.count()) / 4)) {
  variant = "convert";
  input_bytes = {product({outer_.count(), kernels_.types[int(spec.input_type)].bytes})};
  output_bytes = {product({outer_.count(), kernels_.types[int(spec.output_type)].bytes})};
  if (scaled_) input_bytes.push_back(product({outer_.extent(0), 4}));
  columns_ = outer_.take_innermost();
  rows_ = outer_.take_innermost();
  require(columns_.strides[0] <= 1, "the scales are not dense");
  // Whole rows or part of one, so a block is contiguous.
  blocking_ = Blocking::of(outer_.count(), rows_.count, columns_.count, block_elements, block_elements);
}

Failure Convert::run(const Call& call) const {
  const ConvertKernels::Type &from = kernels_.types[int(from_)], &to = kernels_.types[int(to_)];
  parallel_for(threads_, blocking_.tasks(), [&](Size task, int) {
    const Blocking::Block block = blocking_.at(task);
    const Size start = (block.outer * rows_.count + block.row) * columns_.count + block.column;
    const Size count = block.rows * block.columns;
    const std::byte* input = call.inputs[0] + start * from.bytes;
    std::byte* output = call.outputs[0] + start * to.bytes;
    if (!scaled_ && convert_exactly(from_, to_, input, output, count)) return;

    alignas(cache_line) float buffer[block_elements];
    float* const staged = to_ == ElementType::float32 ? reinterpret_cast<float*>(output) : buffer;
    const float* values = reinterpret_cast<const float*>(input);
    if (from_ != ElementType::float32) {
      from.to_floats(input, staged, count);
      values = staged;
    }
    if (scaled_) {
      const Size step = columns_.strides[0];
      const float* scales = call.input(1) + outer_.offsets_at(block.outer)[0] + block.column * step;
      for (Size row = 0; row < block.rows; ++row) {
        const Size at = row * block.columns;
        kernels_.scale(values + at, scales + (block.row + row) * rows_.strides[0], step, staged + at, block.columns);
      }
      values = staged;
    }
    if (flush_denormals_) kernels_.flush_denormals(std::exchange(values, staged), staged, count);
    if (values != static_cast<void*>(output)) to.from_floats(values, output, count);
  });
  return nullptr;
}

Compensate::Compensate(const Target&, const CompensateSpec& spec) : outer_(spec.shape, {spec.sum_strides}) {
  variant = "compensate";
  input_bytes = {outer_.count()};
  output_bytes = {product({outer_.extent(0), 4})};
  columns_ = outer_.take_innermost();
}

Failure Compensate::run(const Call& call) const {
  std::uint32_t* const sums = call.output<std::uint32_t>(0);
  std::fill_n(sums, output_bytes[0] / 4, 0);
  const Size rows = outer_.count(), columns = columns_.count, step = columns_.strides[0];
  for (Size row = 0; row < rows; ++row) {
    const std::int8_t* __restrict weights = call.input<std::int8_t>(0) + row * columns;
    std::uint32_t* __restrict sum = sums + outer_.offsets_at(row)[0];
    if (step == 0) {
      for (Size i = 0; i < columns; ++i) *sum += std::uint32_t(-128 * weights[i]);
    } else {
      for (Size i = 0; i < columns; ++i) sum[i * step] += std::uint32_t(-128 * weights[i]);
    }
  }
  return nullptr;
}

WinogradWeights::WinogradWeights(const Target& target, const WinogradWeightsSpec& spec)
    : kernels_(kernels_for<ConvertKernels>(target)), transform_(spec.transform), alpha_(int(transform_.size() / 3)) {
  require(spec.batch > 0 && spec.count > 0, "the tensor is empty");
  require(alpha_ > 0 && alpha_ <= 16, "the transform has no rows, or more than 16");
  variant = "winograd_weights";
  input_bytes = {product({spec.batch, 9, spec.count, 4})};
  output_bytes = {product({spec.batch, alpha_, alpha_, spec.count, 4})};
  blocking_ = Blocking::of(spec.batch, 1, spec.count, block_elements, block_elements);
  threads_ = threads_for(target, double(output_bytes[0]) / 8);
}

Failure WinogradWeights::run(const Call& call) const {
  const Size count = blocking_.columns;
  parallel_for(threads_, blocking_.tasks(), [&](Size task, int) {
    const Blocking::Block block = blocking_.at(task);
    kernels_.winograd(transform_.data(), alpha_, call.input(0) + block.outer * 9 * count + block.column,
                      call.output(0) + block.outer * alpha_ * alpha_ * count + block.column, count, block.columns);
  });
  return nullptr;
}

}  // namespace armnn_py
