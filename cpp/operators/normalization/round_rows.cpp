#include "operators/normalization/round_rows.hpp"

#include "kernels/rnn_quantize.hpp"
#include "operators/core/shared_out.hpp"

namespace armnn_py {

OperatorPointer make_operator(const Target& target, const RoundRowsSpec& spec) {
  const RnnQuantizeKernels* kernels = &kernels_for<RnnQuantizeKernels>(target);
  const Size bytes = product({spec.rows, spec.length, 4});
  const auto body = [=](const Call& call, Size first, Size end) {
    for (Size start = first * spec.length; start < end * spec.length; start += spec.length) {
      kernels->snap_to_own_grid(spec.is_symmetric, call.input(0) + start, call.output(0) + start, spec.length);
    }
  };
  return shared_out(target, "rows", {bytes}, bytes, spec.rows, spec.length, 0.5, body);
}

}  // namespace armnn_py
