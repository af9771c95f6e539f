#include "operators/resampling/resample.hpp"

#include "operators/core/chain.hpp"
#include "operators/core/table_limit.hpp"
#include "operators/movement/remap.hpp"
#include "operators/movement/strided_copy.hpp"
#include "operators/resampling/blend.hpp"
#include "operators/resampling/blend_doubles.hpp"

namespace armnn_py {
namespace {

// With so many elements behind it, a single axis is blended as whole rows.
constexpr Size long_block = 64;

// One or two neighbouring axes, from `first` to before `end`.
struct Pass {
  Size first, end;
  double growth;
};

Size elements_between(const Sizes& shape, Size first, Size end) {
  Size count = 1;
  for (Size axis = first; axis < end; ++axis) count = product({count, shape[axis]});
  return count;
}

class Planner {
 public:
  Planner(const Target& target, const ResampleSpec& spec) : target_(target), spec_(spec), rank_(std::ssize(spec.axes)) {
    // As in ONNX Runtime, factors that change no size at all count for nothing.
    const bool keeps_shape = std::ranges::all_of(spec.axes, [](auto& axis) { return axis.size == axis.source_size; });
    shape_.reserve(rank_), filters_.reserve(rank_);
    for (ResampledAxis axis : spec.axes) {
      if (keeps_shape) axis.scale.reset();
      shape_.push_back(spec.rule.backward ? axis.size : axis.source_size);
      filters_.emplace_back();
      if (axis.changes()) filters_.back().emplace(axis, spec.rule), changed_.push_back(std::ssize(shape_) - 1);
    }
  }

  OperatorPointer build() {
    if (changed_.empty() && !spec_.requantizes) {
      const Size bytes = product({elements_between(shape_, 0, rank_), bytes_of(spec_.input_type)});
      return make_operator(target_, StridedCopySpec{1, {bytes}, {1}, {1}});
    }
    if (spec_.rule.method == ResamplingMethod::nearest && !spec_.rule.backward && !spec_.requantizes) return pick();

    const std::vector<Pass> all = passes();
    std::vector<OperatorPointer> links;
    for (const Pass& pass : all) {
      links.push_back(blend(pass, &pass == &all.front() ? spec_.input_type : ElementType::float32,
                            &pass == &all.back() ? spec_.output_type : ElementType::float32));
      for (Size axis = pass.first; axis < pass.end; ++axis) shape_[axis] = filters_[axis]->output_size();
    }
    if (OperatorPointer fill = fill_outside()) links.push_back(std::move(fill));
    return Chain::of(std::move(links));
  }

 private:
  // Those that shrink the data most come first.
  std::vector<Pass> passes() const {
    if (changed_.empty()) return {{0, 0, 1}};
    std::vector<Pass> all;
    const bool takes_pairs = spec_.input_type != ElementType::float64;
    for (auto axis = changed_.rbegin(); axis != changed_.rend(); ++axis) {
      const bool joins = takes_pairs && !all.empty() && all.back().end == *axis + 2 && all.back().first == *axis + 1;
      if (!joins) all.push_back({0, *axis + 1, 1});
      all.back().first = *axis;
      all.back().growth *= double(filters_[*axis]->output_size()) / double(filters_[*axis]->input_size());
    }
    std::ranges::sort(all, {}, [](const Pass& pass) { return std::pair(pass.growth, -pass.first); });
    return all;
  }

  LongAxis long_axis(Size axis, ElementType from, ElementType to) const {
    const AxisFilter& filter = *filters_[axis];
    return {.lines = elements_between(shape_, 0, axis),
            .input_size = filter.input_size(),
            .size = filter.output_size(),
            .block = elements_between(shape_, axis + 1, rank_),
            .input_element_bytes = bytes_of(from),
            .output_element_bytes = bytes_of(to),
            .period = filter.period(),
            .entries = filter.usual_taps(),
            .taps = filter.usual_taps()};
  }

  OperatorPointer blend(const Pass& pass, ElementType from, ElementType to) const {
    const Size planes = elements_between(shape_, 0, pass.first), block = elements_between(shape_, pass.end, rank_);
    if (spec_.input_type == ElementType::float64) return blend_doubles(target_, *filters_[pass.first], planes, block);
    const auto whole_table = [&](Size axis) { return filters_[axis]->taps(0, filters_[axis]->output_size()); };
    const auto one_row = [] { return TapTable(IndexTable(1)); };
    if (pass.end == pass.first) return make_blend(target_, {from, to, planes, one_row(), {}, block, spec_.scaling});
    if (pass.end == pass.first + 2) {
      return make_blend(target_,
                        {from, to, planes, whole_table(pass.first), whole_table(pass.first + 1), block, spec_.scaling});
    }
    const auto along_one = [&](const Target& target, Size lines, TapTable table) {
      if (block >= long_block) return make_blend(target, {from, to, lines, std::move(table), {}, block, spec_.scaling});
      return make_blend(target, {from, to, lines, one_row(), std::move(table), block, spec_.scaling});
    };
    const OperatorPointer stretches = in_stretches(target_, long_axis(pass.first, from, to),
                                                   [&](const Target& alone, Size first, Size end) -> Stretch {
                                                     TapTable table = filters_[pass.first]->taps(first, end);
                                                     const Size first_input = table.trim_input();
                                                     return {first_input, along_one(alone, 1, std::move(table))};
                                                   });
    return stretches ? stretches : along_one(target_, planes, whole_table(pass.first));
  }

  // `table_of(filter)` is the table of an axis that changes.
  template <class TableOf>
  RemapSpec remapping(TableOf table_of) const {
    const Size mapped = changed_.back() + 1;
    RemapSpec remap{{}, product({elements_between(shape_, mapped, rank_), bytes_of(spec_.output_type)}), spec_.fill};
    remap.tables.reserve(mapped);
    for (Size axis = 0; axis < mapped; ++axis) {
      remap.tables.push_back(filters_[axis] ? table_of(*filters_[axis]) : IndexTable(shape_[axis]));
    }
    return remap;
  }

  OperatorPointer pick() const {
    if (changed_.size() == 1) {
      const auto index_at = [&](Size position) { return filters_[changed_[0]]->nearest(position); };
      const LongAxis axis = long_axis(changed_[0], spec_.input_type, spec_.output_type);
      if (OperatorPointer stretches = remap_in_stretches(target_, axis, spec_.fill, index_at)) return stretches;
    }
    return make_operator(target_, remapping([](const AxisFilter& filter) {
                           Sizes indices(table_size(filter.output_size()));
                           for (Size position = 0; position < std::ssize(indices); ++position)
                             indices[position] = filter.nearest(position);
                           return IndexTable(filter.input_size(), std::move(indices));
                         }));
  }

  OperatorPointer fill_outside() const {
    const auto is_inside = [&](Size axis) { return filters_[axis]->inside().is_identity(); };
    if (spec_.rule.backward || std::ranges::all_of(changed_, is_inside)) return nullptr;
    return make_operator(target_, remapping([](const AxisFilter& filter) { return filter.inside(); }));
  }

  const Target& target_;
  const ResampleSpec& spec_;
  const Size rank_;
  Sizes shape_;  // that the next pass reads
  std::vector<std::optional<AxisFilter>> filters_;
  Sizes changed_;  // the axes that have one
};

}  // namespace

OperatorPointer make_operator(const Target& target, const ResampleSpec& spec) {
  require(spec.requantizes || spec.input_type == spec.output_type, "the input and the output differ in type");
  require(!spec.requantizes || spec.input_type != ElementType::float64, "float64 is not quantised");
  require(std::ssize(spec.fill) == bytes_of(spec.output_type), "the fill is not one element");
  return Planner(target, spec).build();
}

}  // namespace armnn_py
