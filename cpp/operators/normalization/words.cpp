#include "operators/normalization/words.hpp"

#include "kernels/quantized/words.hpp"
#include "operators/core/shared_out.hpp"

namespace armnn_py {

OperatorPointer make_operator(const Target& target, const SoftmaxWordsSpec& spec) {
  const WordKernels* kernels = &byte_kernels_for<WordKernels>(target);
  const Size bytes = product({spec.rows, spec.length, 2}), table_bytes = 2 << 16;
  const auto body = [=](const Call& call, Size first, Size end) {
    for (Size start = first * spec.length; start < end * spec.length; start += spec.length) {
      kernels->softmax(call.input<std::int16_t>(1), call.input<std::int16_t>(2), call.input<std::int16_t>(0) + start,
                       call.output<std::int16_t>(0) + start, spec.length);
    }
  };
  return shared_out(target, "int16", {bytes, table_bytes, table_bytes}, bytes, spec.rows, spec.length, 2, body);
}

}  // namespace armnn_py
