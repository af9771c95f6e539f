#include "operators/resampling/axis_filter.hpp"

#include <cmath>
#include <numeric>

#include "operators/core/table_limit.hpp"

namespace armnn_py {

AxisFilter::AxisFilter(const ResampledAxis& axis, const ResamplingRule& rule)
    : axis_(axis), rule_(rule), coordinates_(axis, rule.mode, rule.precision) {
  const Ratio scale = axis.lowest_terms_of_scale();
  const bool shrinks = scale.numerator < scale.denominator;
  if (axis.nearest_mode == NearestMode::simple) axis_.nearest_mode = shrinks ? NearestMode::ceil : NearestMode::floor;
  if (rule.antialias && shrinks && rule.method != ResamplingMethod::nearest) squeeze_ = scale;
  const Size reach = rule.method == ResamplingMethod::cubic ? 2 : 1;
  radius_ = table_size(ceil_div(wide_product(reach, squeeze_.denominator), squeeze_.numerator));
}

Size AxisFilter::usual_taps() const {
  const Size taps = rule_.method == ResamplingMethod::nearest ? 1 : 2 * radius_;
  return rule_.backward ? ceil_div(product({taps, axis_.size}), axis_.source_size) : taps;
}

Period AxisFilter::period() const {
  const Period even = coordinates_.period();
  if (even.end == 0) return {};
  // No edge is within their reach.
  const auto [first, end] = coordinates_.between(radius_, axis_.source_size - 1 - radius_);
  if (first == end) return {};
  if (!rule_.backward) return {first, end, even.outputs, even.inputs};
  return {coordinates_.at(first).whole + radius_ + 1, coordinates_.at(end - 1).whole - radius_, even.inputs,
          even.outputs};
}

bool AxisFilter::is_inside(const Coordinate& at) const {
  return rule_.mode != CoordinateMode::tf_crop_and_resize || (at.whole >= 0 && at.ceiling() < axis_.source_size);
}

IndexTable AxisFilter::inside() const {
  if (rule_.mode != CoordinateMode::tf_crop_and_resize) return IndexTable(axis_.size);
  const auto [first, end] = coordinates_.between(0, axis_.source_size - 1);
  return {axis_.size, first, end};
}

Size AxisFilter::nearest(Size position) const {
  const Coordinate at = coordinates_.at(position);
  if (!is_inside(at)) return IndexTable::outside;
  Size index = axis_.nearest_mode == NearestMode::ceil ? at.ceiling() : at.whole;
  if (axis_.nearest_mode == NearestMode::round_prefer_floor) index += at.past_half > 0;
  if (axis_.nearest_mode == NearestMode::round_prefer_ceil) index += at.past_half >= 0;
  return std::clamp<Size>(index, 0, axis_.source_size - 1);
}

double AxisFilter::weight_at(double distance) const {
  if (squeeze_.denominator > 1) distance = distance * double(squeeze_.numerator) / double(squeeze_.denominator);
  if (rule_.method == ResamplingMethod::linear) return distance < 1 ? 1 - distance : 0;
  // Keys' cubic, in factors that make it exactly zero at 1 and 2.
  const double a = rule_.cubic_coefficient, rest = distance - 1;
  if (distance < 1) return rest * (((a + 2) * distance - 1) * distance - 1);
  return distance < 2 ? a * rest * (rest - 1) * (rest - 1) : 0;
}

// Calls body(position, source, weight) for the forward pass, in order. No weight is zero.
template <class Body>
void AxisFilter::for_each_tap(Size first, Size end, const Body& body) const {
  if (rule_.method == ResamplingMethod::nearest) {
    for (Size position = first; position < end; ++position) {
      if (const Size source = nearest(position); source != IndexTable::outside) body(position, source, 1.0f);
    }
    return;
  }
  const Size count = 2 * radius_, last = axis_.source_size - 1;
  table_size(product({end - first, count}));
  std::vector<double> weights(count);
  for (Size position = first; position < end; ++position) {
    const Coordinate at = coordinates_.at(position);
    if (!is_inside(at)) continue;
    const Size lowest = at.whole + 1 - radius_;
    double total = 0, merged = 0;
    for (Size i = 0; i < count; ++i) {
      const bool is_excluded = rule_.exclude_outside && (lowest + i < 0 || lowest + i > last);
      total += weights[i] = is_excluded ? 0 : weight_at(std::abs(double(i + 1 - radius_) - at.fraction));
    }
    // An edge takes the weights of all that lies beyond it.
    for (Size i = 0; i < count; ++i) {
      merged += total == 0 || total == 1 ? weights[i] : weights[i] / total;
      const Size source = std::clamp<Size>(lowest + i, 0, last);
      if (i + 1 < count && source == std::clamp<Size>(lowest + i + 1, 0, last)) continue;
      if (const double weight = std::exchange(merged, 0); float(weight) != 0) body(position, source, weight);
    }
  }
}

TapTable AxisFilter::taps(Size first, Size end) const {
  const Size entries = table_size(product({end - first, usual_taps()}));
  if (rule_.backward) return transposed_taps(first, end);
  Sizes starts(end - first + 1), indices;
  std::vector<float> weights;
  indices.reserve(entries), weights.reserve(entries);
  for_each_tap(first, end, [&](Size position, Size source, float weight) {
    ++starts[position - first + 1];
    indices.push_back(source), weights.push_back(weight);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return {input_size(), std::move(starts), std::move(indices), std::move(weights)};
}

std::vector<ExactTap> AxisFilter::exact_taps() const {
  std::vector<ExactTap> taps;
  taps.reserve(table_size(product({output_size(), usual_taps()})));
  for_each_tap(0, axis_.size, [&](Size position, Size source, double weight) {
    taps.push_back(rule_.backward ? ExactTap{position, source, weight} : ExactTap{source, position, weight});
  });
  return taps;
}

TapTable AxisFilter::transposed_taps(Size first, Size end) const {
  const auto [from, to] = coordinates_.between(first == 0 ? INT64_MIN : first - radius_,
                                               end == axis_.source_size ? INT64_MAX : end + radius_);
  table_size(to - from);
  Sizes starts(end - first + 1);
  for_each_tap(from, to, [&](Size, Size source, float) {
    if (source >= first && source < end) ++starts[source - first + 1];
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Sizes next = starts, indices(starts.back());
  std::vector<float> weights(indices.size());
  for_each_tap(from, to, [&](Size position, Size source, float weight) {
    if (source < first || source >= end) return;
    const Size tap = next[source - first]++;
    indices[tap] = position, weights[tap] = weight;
  });
  return {input_size(), std::move(starts), std::move(indices), std::move(weights)};
}

}  // namespace armnn_py
