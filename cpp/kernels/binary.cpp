#include "kernels/binary.hpp"

#include "kernels/activation_math.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

template <bool RepeatLeft, bool RepeatRight, class Formula>
void combine_rows(const BinaryBlock block, Formula formula) {
  for (Size row = 0; row < block.rows; ++row) {
    const float* left = block.left.data + row * block.left.row_stride;
    const float* right = block.right.data + row * block.right.row_stride;
    float* output = block.output + row * block.length;
    const Float first_left = *left, first_right = *right;
    for_each_vector(block.length, [&](Size i, auto lanes) {
      const Float a = RepeatLeft ? first_left : load(left + i, lanes);
      const Float b = RepeatRight ? first_right : load(right + i, lanes);
      store(output + i, formula(a, b), lanes);
    });
  }
}

void combine(BinaryOperation operation, const Activation& activation, const BinaryBlock& block) {
  const auto run = [&](auto formula) {
    if (block.left.step == 0) return combine_rows<true, false>(block, formula);
    if (block.right.step == 0) return combine_rows<false, true>(block, formula);
    combine_rows<false, false>(block, formula);
  };
  switch (operation) {
    case BinaryOperation::add:
      run([](Float a, Float b) { return a + b; });
      break;
    case BinaryOperation::sub:
      run([](Float a, Float b) { return a - b; });
      break;
    case BinaryOperation::mul:
      run([](Float a, Float b) { return a * b; });
      break;
    case BinaryOperation::div:
      run([](Float a, Float b) { return a / b; });
      break;
    case BinaryOperation::minimum:
      run([](Float a, Float b) { return min(a, b); });
      break;
    case BinaryOperation::maximum:
      run([](Float a, Float b) { return max(a, b); });
      break;
    case BinaryOperation::squared_difference:
      run([](Float a, Float b) { return (a - b) * (a - b); });
      break;
  }
  // The operator keeps blocks within the first-level cache, where a second pass costs little.
  if (activation.function != ActivationFunction::identity) {
    activate_span(activation, block.output, block.output, block.rows * block.length);
  }
}

}  // namespace

template <>
const BinaryKernels& table() {
  static constexpr BinaryKernels kernels{combine};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
