// What works along one axis of a float32 tensor: reductions, softmax and their relatives.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

// Element i of line n lies at n * stride + i * step. Lines are rows (step is 1) or columns (stride is 1).
struct Lines {
  static constexpr Size most = 128;

  Size count, length, stride, step;
};

ARMNN_ENUM(Reduction, sum, mean, min, max, product, l1, l2, sum_square, log_sum, log_sum_exp);

// y = x / (bias + alpha * the sum of the squares from `before` x to `after` it)^beta
struct LocalResponse {
  Size before, after;
  float alpha, beta, bias;
};

struct AlongAxisKernels {
  // These two write one value for each line.
  void (*reduce)(Lines, Reduction, const float* input, float* output);
  // NaN counts as the extreme. Of equal values it finds the first, or the `last`.
  void (*find_extreme)(Lines, bool largest, bool last, const float* input, std::int64_t* output);

  // These write lines like the input's, and may work in place.
  void (*softmax)(Lines, float beta, bool logarithm, const float* input, float* output);
  void (*lp_normalize)(Lines, Reduction norm, float eps, const float* input, float* output);
  void (*cumulative_sum)(Lines, bool exclusive, bool reverse, const float* input, float* output);
  // This one may not.
  void (*local_response)(Lines, LocalResponse, const float* input, float* output);
};

}  // namespace armnn_py
