#include "operators/core/kernel_records.hpp"

#include "kernels/quantized/elementwise.hpp"
#include "kernels/quantized_lstm.hpp"
#include "operators/core/table_limit.hpp"

namespace armnn_py {

void check_fields(const ByteEncoding& encoding) { check_steps(encoding.offset); }

void check_fields(const ByteRange& range) {
  check_steps(range.offset), check_steps(range.low), check_steps(range.high);
}

void check_fields(const FixedFactor& factor) {
  require(factor.exponent >= -31 && factor.exponent <= 31, "a factor is out of range");
}

}  // namespace armnn_py
