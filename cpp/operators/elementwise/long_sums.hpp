// Stores the sums of a quantised layer that int32 may not hold. They come as whole float64 numbers.
#pragma once

#include "operators/core/rescaling.hpp"

namespace armnn_py {

// Each channel of the rescaling serves `inner` sums in a row. Without one, the output is int32, and a sum must fit it.
struct StoreLongSumsSpec {
  Size count, inner;
  std::optional<Rescaling> rescaling;
  ARMNN_FIELDS(StoreLongSumsSpec, count, inner, rescaling);
};
OperatorPointer make_operator(const Target& target, const StoreLongSumsSpec& spec);

}  // namespace armnn_py
