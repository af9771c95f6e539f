// Layer normalization over contiguous rows. See operators/normalization/layer_norm.hpp for the method.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

struct NormRows {
  static constexpr Size most = 64;
  // Rows are measured and then written in groups of this size, which stay in the first-level cache.
  static constexpr Size cached_elements = 1024;

  const void* input;
  Size count, width;
  double eps;
  // False for RMS normalization, whose mean is 0 and whose variance is the mean square.
  bool centred;
};

struct Moments {
  double mean, variance;
};

struct RowGradients {
  const void* of_output;
  void* of_input;
  // Each row's share is added to these two, unless they are null.
  float* of_scale;
  float* of_shift;
};

struct LayerNormKernels {
  struct Typed {
    // `output` is where these rows will be written, for prefetching.
    void (*measure)(NormRows, const void* output, Moments*);
    void (*apply)(NormRows, const Moments*, const float* scale, const float* shift, void* output, bool streams);
    // Must follow on the same thread where `streams` has sent the output past the caches.
    void (*finish_streaming)();
    // Moments that are `constant` do not depend on the input. Any others are taken to be the rows' own, rounded.
    void (*backward)(NormRows, const Moments*, bool constant, const float* scale, RowGradients);
  };
  Typed by_type[3];  // by ElementType
};

}  // namespace armnn_py
