#include "operators/resampling/coordinates.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "operators/core/table_limit.hpp"

namespace armnn_py {
namespace {

// The first position for which `holds` is false. It is true before that one, and false after it.
template <class Predicate>
Size first_failing(Size size, Predicate holds) {
  Size low = 0;
  for (Size high = size; low < high;) {
    const Size middle = std::midpoint(low, high);
    holds(middle) ? low = middle + 1 : high = middle;
  }
  return low;
}

template <class T>
int sign_of(T value) {
  return (value > 0) - (value < 0);
}

// By continued fractions.
Ratio simplest_between(Ratio low, Ratio high) {
  const Size whole = low.numerator / low.denominator, rest = low.numerator % low.denominator;
  if (rest == 0 || whole < high.numerator / high.denominator) return {whole + (rest > 0), 1};
  const Ratio tail = simplest_between({high.denominator, high.numerator % high.denominator}, {low.denominator, rest});
  return {whole * tail.numerator + tail.denominator, tail.numerator};
}

// Taken at its word, a factor of 1/3 would put pixel 1 just short of 3.
Ratio meant_by(std::uint32_t bits) {
  const float factor = std::bit_cast<float>(bits);
  require(0x1p-37f <= factor && factor < 0x1p62f, "a factor is not from 2^-37 to 2^62");
  if (factor == std::floor(factor)) return {Size(factor), 1};
  // In quarters of the last place. Below a power of two, floats lie half as far apart.
  const Size fraction = bits & 0x7FFFFF, quarters = 4 * (0x800000 + fraction), unit = Size(1) << (152 - (bits >> 23));
  return simplest_between({quarters - (fraction ? 2 : 1), unit}, {quarters + 2, unit});
}

}  // namespace

void ResampledAxis::complete() {
  if (factor_bits) scale = meant_by(std::uint32_t(*factor_bits));
  require(source_size > 0 && size > 0, "the tensor is empty");
  require(is_modest(source_size) && is_modest(size), "an axis is longer than 2^60");
  require(!scale || scale->numerator > 0, "a scale is not positive");
}

bool ResampledAxis::changes() const {
  return size != source_size || (scale && !scale->equals(1)) || (crop_start && !crop_start->equals(0)) ||
         (crop_end && !crop_end->equals(1));
}

Ratio ResampledAxis::lowest_terms_of_scale() const {
  const auto [numerator, denominator] = scale.value_or(Ratio{size, source_size});
  const Size common = std::gcd(numerator, denominator);
  return {numerator / common, denominator / common};
}

Coordinates::Coordinates(const ResampledAxis& axis, CoordinateMode mode, CoordinatePrecision precision)
    : axis_(axis), mode_(mode), precision_(precision) {
  if (!axis.changes()) {
    step_ = 1;
  } else if (precision != CoordinatePrecision::exact) {
    follow_sizes();
  } else if (mode == CoordinateMode::align_corners || mode == CoordinateMode::tf_crop_and_resize) {
    follow_crop();
  } else {
    follow_scale();
  }
  fits_double_ = std::abs(double(start_)) + std::abs(double(times(step_, axis.size))) + double(unit_) < 0x1p52;
}

Coordinates::Wide Coordinates::times(Wide a, Wide b) {
  require(std::abs(double(a) * double(b)) < 0x1p124, "the exact coordinates would need more than 124 bits");
  return a * b;
}

void Coordinates::follow_scale() {
  using enum CoordinateMode;
  const auto [outputs, sources] = axis_.lowest_terms_of_scale();
  unit_ = times(2, outputs), step_ = times(2, sources);
  if (mode_ == half_pixel || (mode_ == pytorch_half_pixel && axis_.size > 1)) start_ = sources - outputs;
  if (mode_ == half_pixel_symmetric) start_ = times(axis_.source_size - 1, outputs) - times(axis_.size - 1, sources);
  if (mode_ == tf_half_pixel_for_nn) start_ = sources;
}

void Coordinates::follow_crop() {
  const Ratio from = axis_.crop_start.value_or(Ratio{0, 1}), to = axis_.crop_end.value_or(Ratio{1, 1});
  const Size common = std::gcd(from.denominator, to.denominator), last = axis_.source_size - 1;
  const Wide denominator = times(from.denominator / common, to.denominator);
  const Wide start = times(times(from.numerator, to.denominator / common), last);
  const Wide end = times(times(to.numerator, from.denominator / common), last);
  if (axis_.size > 1) {
    start_ = times(start, axis_.size - 1), step_ = end - start, unit_ = times(denominator, axis_.size - 1);
  } else {
    start_ = start + (mode_ == CoordinateMode::align_corners ? start : end), unit_ = times(denominator, 2);
  }
}

void Coordinates::follow_sizes() {
  const Size corner = mode_ == CoordinateMode::align_corners && axis_.size > 1;
  const Size sources = axis_.source_size - corner, outputs = axis_.size - corner;
  const bool takes_half = mode_ == CoordinateMode::half_pixel;
  const bool adds_half = takes_half || mode_ == CoordinateMode::tf_half_pixel_for_nn;
  if (precision_ == CoordinatePrecision::ten_bits) {
    unit_ = 1024, step_ = (unit_ * sources + outputs / 2) / outputs;
    start_ = adds_half * (step_ / 2) - takes_half * 512;
    return;
  }
  float_step_ = float(sources) / float(outputs), added_ = adds_half ? 0.5f : 0, taken_ = takes_half ? 0.5f : 0;
  // With a step of few digits, no operation rounds.
  double digits = float_step_, denominator = 1;
  while (digits != std::floor(digits)) digits *= 2, denominator *= 2;
  rounds_ = std::max(digits, 1.0) * 2 * double(axis_.size) > 0x1p24 || denominator > 0x1p22;
  if (rounds_) return;
  unit_ = 2 * Size(denominator), step_ = 2 * Size(digits);
  start_ = adds_half * Size(digits) - takes_half * Size(denominator);
}

// Rounded once, by long division. `rest` is below `unit`.
double Coordinates::quotient(Wide rest, Wide unit) {
  Size digits = 0;
  int count = 0;
  for (; rest != 0 && digits < Size(1) << 60; ++count) {
    rest *= 2, digits *= 2;
    if (rest >= unit) rest -= unit, ++digits;
  }
  return std::ldexp(double(digits | (rest != 0)), -count);
}

Coordinate Coordinates::at(Size position) const {
  if (rounds_) {
    const double at = (float(position) + added_) * float_step_ - taken_;
    const Size whole = Size(at) - (at < double(Size(at)));
    return {whole, at - double(whole), sign_of(at - double(whole) - 0.5)};
  }
  const auto locate = [&]<class Integer>(Integer count, Integer unit) -> Coordinate {
    const Integer is_below = count % unit < 0, whole = count / unit - is_below, rest = count % unit + is_below * unit;
    // A crop may lie any distance away.
    const Size highest = precision_ == CoordinatePrecision::exact ? axis_.source_size + 1 : Size(1) << 62;
    return {Size(std::clamp<Integer>(whole, -2, highest)),
            fits_double_ ? double(rest) / double(unit) : quotient(rest, unit), sign_of(2 * rest - unit)};
  };
  if (fits_double_) return locate(Size(start_) + position * Size(step_), Size(unit_));
  return locate(start_ + position * step_, unit_);
}

std::pair<Size, Size> Coordinates::between(Size low, Size high) const {
  const auto is_below = [&](Size position) { return at(position).whole < low; };
  const auto is_above = [&](Size position) { return at(position).ceiling() > high; };
  const bool falls = step_ < 0;
  const Size first = first_failing(axis_.size, [&](Size p) { return falls ? is_above(p) : is_below(p); });
  const Size end = first_failing(axis_.size, [&](Size p) { return !(falls ? is_below(p) : is_above(p)); });
  return {first, std::max(first, end)};
}

Period Coordinates::period() const {
  if (rounds_ || step_ <= 0 || !fits_double_) return {};
  const Size common = std::gcd(Size(step_), Size(unit_));
  return {0, axis_.size, Size(unit_) / common, Size(step_) / common};
}

}  // namespace armnn_py
