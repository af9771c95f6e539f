// Which sources each output position of a resampled axis reads, and with what weights.
#pragma once

#include "operators/core/tap_table.hpp"
#include "operators/resampling/coordinates.hpp"

namespace armnn_py {

ARMNN_ENUM(ResamplingMethod, nearest, linear, cubic);

struct ResamplingRule {
  ResamplingMethod method;
  CoordinateMode mode;
  CoordinatePrecision precision;
  bool antialias, exclude_outside;
  double cubic_coefficient;
  bool backward;  // the transpose of the forward pass, which so gathers too
  ARMNN_FIELDS(ResamplingRule, method, mode, precision, antialias, exclude_outside, cubic_coefficient, backward);
  void complete() const { require(cubic_coefficient >= -3 && cubic_coefficient <= 3, "cubic_coefficient is beyond 3"); }
};

struct ExactTap {
  Size from, to;
  double weight;
};

class AxisFilter {
 public:
  AxisFilter(const ResampledAxis& axis, const ResamplingRule& rule);

  // These go by the direction of the pass.
  Size input_size() const { return rule_.backward ? axis_.size : axis_.source_size; }
  Size output_size() const { return rule_.backward ? axis_.source_size : axis_.size; }
  Size usual_taps() const;
  Period period() const;
  TapTable taps(Size first, Size end) const;
  std::vector<ExactTap> exact_taps() const;

  // These are of the forward pass. Only a crop can be outside: all else beyond an edge takes the edge's value.
  Size nearest(Size position) const;
  IndexTable inside() const;

 private:
  bool is_inside(const Coordinate& at) const;
  double weight_at(double distance) const;
  template <class Body>
  void for_each_tap(Size first, Size end, const Body& body) const;
  TapTable transposed_taps(Size first, Size end) const;

  ResampledAxis axis_;
  ResamplingRule rule_;
  Coordinates coordinates_;
  Ratio squeeze_{1, 1};  // of the distances, by antialiasing
  // A position reads the sources from `whole + 1 - radius_` to `whole + radius_`.
  Size radius_;
};

}  // namespace armnn_py
