// The frame of the quantised operators that have no weights.
#pragma once

#include <functional>

#include "operators/core/byte_dispatch.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

using ShareBody = std::function<void(const Call&, Size first, Size end)>;

// An operator that calls the body for shares of `count` items, each of about `elements`.
std::shared_ptr<Operator> shared_out(const Target& target, const char* variant, std::vector<Size> input_bytes,
                                     Size output_bytes, Size count, Size elements, double cycles_per_element,
                                     ShareBody body);

}  // namespace armnn_py
