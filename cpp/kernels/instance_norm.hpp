// Instance normalization: one pass sums, a second applies. See operators/normalization/instance_norm.hpp for the
// method.
#pragma once

#include "kernels/activation.hpp"

namespace armnn_py {

// Part of a tensor, with a statistic for each of its `columns`.
//   planar:       `columns` runs of `length` elements, `plane_stride` apart
//   interleaved:  `length` elements in rows of `columns`; the last row may be short
struct NormBlock {
  const void* input;
  Size columns;
  Size length;
  Size plane_stride;
};

// Per column, the sums of (x - pivot) and of its square.
struct NormSums {
  double* first;
  double* second;
};

// Per column, y = ((x * factor - high) - low) * scale + shift, where high + low is the mean times the `range_factor`.
struct NormCoefficients {
  float* factor;
  float* high;
  float* low;
  float* scale;
  float* shift;
};

// The `count` values of channel c lie at input[c * channel_stride + i * step].
struct NormChannels {
  const void* input;
  Size channels;
  Size channel_stride;
  Size count;
  Size step;
};

struct InstanceNormKernels {
  struct Passes {
    // Adds to `sums`.
    void (*sum)(const NormBlock&, const float* pivots, NormSums sums);
    void (*apply)(const NormBlock&, const NormCoefficients&, const Activation&, void* output, bool streams);
  };
  struct Typed {
    void (*pick_pivots)(const NormChannels&, float* pivots);
    // Turns the pivots, which come in `high`, and the sums around them into coefficients.
    void (*finish)(const NormChannels&, NormSums, const float* gamma, const float* beta, double eps,
                   const NormCoefficients&);
    Passes planar, interleaved;
  };
  Typed by_type[3];  // by ElementType
};

}  // namespace armnn_py
