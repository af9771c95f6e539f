#include "operators/resampling/blend_doubles.hpp"

#include "operators/core/shared_out.hpp"

namespace armnn_py {

OperatorPointer blend_doubles(const Target& target, const AxisFilter& filter, Size lines, Size block) {
  const Size read = product({filter.input_size(), block}), written = product({filter.output_size(), block});
  const auto body = [=, taps = filter.exact_taps()](const Call& call, Size first, Size end) {
    for (Size line = first; line < end; ++line) {
      const double* input = call.input<double>(0) + line * read;
      double* output = call.output<double>(0) + line * written;
      std::fill_n(output, written, 0.0);
      for (const auto [from, to, weight] : taps) {
        for (Size i = 0; i < block; ++i) output[to * block + i] += weight * input[from * block + i];
      }
    }
  };
  return shared_out(target, "plain", {product({lines, read, 8})}, product({lines, written, 8}), lines, written,
                    double(filter.usual_taps()), body);
}

}  // namespace armnn_py
