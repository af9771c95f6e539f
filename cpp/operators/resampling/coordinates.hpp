// Where each output position of a resampled axis lies among its sources, by any of the conventions.
#pragma once

#include <utility>

#include "operators/core/stretches.hpp"

namespace armnn_py {

ARMNN_ENUM(CoordinateMode, half_pixel, half_pixel_symmetric, pytorch_half_pixel, align_corners, asymmetric,
           tf_half_pixel_for_nn, tf_crop_and_resize);
// Arm NN and TFLite round each operation to float32, which for some sizes picks another pixel. TFLite's int8 has a
// fixed point. Those two go by the sizes alone.
ARMNN_ENUM(CoordinatePrecision, exact, float32, ten_bits);
// `simple` is `ceil` along an axis that shrinks, and else `floor`.
ARMNN_ENUM(NearestMode, round_prefer_floor, round_prefer_ceil, floor, ceil, simple);

struct Ratio {
  Size numerator, denominator;
  ARMNN_FIELDS(Ratio, numerator, denominator);
  void complete() const { require(denominator > 0, "a denominator is not positive"); }

  bool equals(Size whole) const { return numerator % denominator == 0 && numerator / denominator == whole; }
};

// One axis of the forward pass.
struct ResampledAxis {
  Size source_size, size;
  std::optional<Ratio> scale;                 // by default size / source_size
  std::optional<Size> factor_bits;            // or the scale is the simplest fraction that rounds to this float32
  std::optional<Ratio> crop_start, crop_end;  // by default 0 and 1
  NearestMode nearest_mode;
  ARMNN_FIELDS(ResampledAxis, source_size, size, scale, factor_bits, crop_start, crop_end, nearest_mode);
  void complete();

  // An axis that does not change stays as it is, whatever the mode.
  bool changes() const;
  Ratio lowest_terms_of_scale() const;
};

struct Coordinate {
  Size whole;
  double fraction;  // 0 only if it is exactly so
  int past_half;    // the sign of the exact fraction less a half

  Size ceiling() const { return whole + (fraction > 0); }
};

class Coordinates {
 public:
  Coordinates(const ResampledAxis& axis, CoordinateMode mode, CoordinatePrecision precision);

  Coordinate at(Size position) const;
  // The positions, from the first to before the second, whose coordinates lie from `low` to `high`.
  std::pair<Size, Size> between(Size low, Size high) const;
  // It is empty unless the coordinates rise evenly.
  Period period() const;

 private:
  __extension__ using Wide = __int128;

  static Wide times(Wide a, Wide b);
  static double quotient(Wide rest, Wide unit);
  void follow_scale();
  void follow_crop();
  void follow_sizes();

  ResampledAxis axis_;
  CoordinateMode mode_;
  CoordinatePrecision precision_;
  // Position p lies at (start_ + p * step_) / unit_, unless float32 has to round.
  Wide start_ = 0, step_ = 0, unit_ = 1;
  bool rounds_ = false, fits_double_;
  float float_step_ = 0, added_ = 0, taken_ = 0;
};

}  // namespace armnn_py
