#include "operators/elementwise.hpp"

namespace armnn_py {
namespace {

// Three operands of this size share a first-level cache.
constexpr Size block_elements = 2048;

// Calls body(start, length) on stretches of `count` elements.
template <class Body>
void for_each_stretch(int threads, Size count, const Body& body) {
  constexpr Size stretch = 4 * block_elements;
  parallel_for(threads, ceil_div(count, stretch),
               [&](Size task, int) { body(task * stretch, std::min(stretch, count - task * stretch)); });
}

}  // namespace

Activate::Activate(const Target& target, Size count, Activation activation)
    : kernels_(kernels_for<ActivationKernels>(target)),
      count_(count),
      activation_(activation),
      threads_(threads_for(target, double(count) / 2)) {
  variant = "elementwise";
  input_bytes = output_bytes = {product({count, 4})};
}

Failure Activate::run(const Call& call) const {
  for_each_stretch(threads_, count_, [&](Size start, Size length) {
    kernels_.activate(activation_, call.input(0) + start, call.output(0) + start, length);
  });
  return nullptr;
}

Binary::Binary(const Target& target, BinaryOperation operation, const std::vector<Size>& shape,
               const std::vector<Size>& left_strides, const std::vector<Size>& right_strides, Activation activation)
    : kernels_(kernels_for<BinaryKernels>(target)),
      operation_(operation),
      activation_(activation),
      outer_(shape, {left_strides, right_strides}),
      threads_(threads_for(target, double(outer_.count()) / 3)) {
  input_bytes = {product({outer_.extent(0), 4}), product({outer_.extent(1), 4})};
  output_bytes = {product({outer_.count(), 4})};
  columns_ = outer_.take_innermost();
  rows_ = outer_.take_innermost();
  const auto [left_step, right_step] = columns_.strides;
  require(columns_.count == 1 || std::max(left_step, right_step) == 1, "an operand is not dense");
  variant = left_step == right_step && rows_.count == 1 ? "elementwise" : "broadcast";
  blocking_ = Blocking::of(outer_.count(), rows_.count, columns_.count, block_elements, block_elements);
}

Failure Binary::run(const Call& call) const {
  parallel_for(threads_, blocking_.tasks(), [&](Size task, int) {
    const Blocking::Block block = blocking_.at(task);
    const auto offsets = outer_.offsets_at(block.outer);
    const auto operand = [&](int i) {
      const Size start = offsets[i] + block.row * rows_.strides[i] + block.column * columns_.strides[i];
      return BinaryOperand{call.input(i) + start, rows_.strides[i], columns_.strides[i]};
    };
    float* output = call.output(0) + (block.outer * rows_.count + block.row) * columns_.count + block.column;
    kernels_.combine(operation_, activation_, {operand(0), operand(1), output, block.rows, block.columns});
  });
  return nullptr;
}

}  // namespace armnn_py
