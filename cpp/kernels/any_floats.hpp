// Floats whose type a kernel learns as it runs: float32, float16 or bfloat16.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

struct AnyFloats {
  const void* data;
  ElementType type;
};

// Calls body(data) with a pointer of their own type.
template <class Body>
ARMNN_INLINE void with_floats(AnyFloats floats, Body body) {
  if (floats.type == ElementType::bfloat16) return body((const BFloat16*)floats.data);
  if (floats.type == ElementType::float16) return body((const Half*)floats.data);
  body((const float*)floats.data);
}

}  // namespace armnn_py
