#include "operators/movement/update_cache.hpp"

namespace armnn_py {
namespace {

class UpdateCache final : public Operator {
 public:
  UpdateCache(const Target& target, const UpdateCacheSpec& spec) : spec_(spec) {
    const auto bytes_for = [&](Size rows) { return product({spec.samples, spec.heads, rows, spec.row_bytes}); };
    require(spec.output_rows >= spec.old_rows, "a cache does not shrink");
    kept_inputs = all_inputs << 1;
    variant = "update";
    input_bytes = {bytes_for(spec.old_rows), bytes_for(spec.new_rows)};
    if (!spec.start) input_bytes.push_back(product({spec.samples, sizeof(Size)}));
    output_bytes = {bytes_for(spec.output_rows)};
    copying_threads_ = threads_for(target, double(output_bytes[0]) / 12);
  }

  Failure run(const Call& call) const override {
    const auto start_of = [&](Size sample) { return spec_.start ? *spec_.start : call.input<Size>(2)[sample]; };
    for (Size sample = 0; sample < spec_.samples; ++sample) {
      const Size start = start_of(sample);
      if (start < 0 || start > spec_.old_rows || spec_.new_rows > spec_.output_rows - start) {
        return "a sample's new rows are out of range of the cache, or would leave a gap in it";
      }
    }
    const bool is_in_place = call.inputs[0] == call.outputs[0] && spec_.old_rows == spec_.output_rows;
    const Size row = spec_.row_bytes, old_bytes = spec_.old_rows * row, new_bytes = spec_.new_rows * row;
    parallel_for(is_in_place ? 1 : copying_threads_, spec_.samples * spec_.heads, [&](Size head, int) {
      const Size first = start_of(head / spec_.heads) * row, end = first + new_bytes;
      const std::byte* const old = call.inputs[0] + head * old_bytes;
      std::byte* const output = call.outputs[0] + head * spec_.output_rows * row;
      std::copy_n(call.inputs[1] + head * new_bytes, new_bytes, output + first);
      if (is_in_place) return;
      const Size kept_end = spec_.keeps_later_rows ? std::max(end, old_bytes) : end;
      std::copy_n(old, first, output);
      if (kept_end > end) std::copy(old + end, old + kept_end, output + end);
      std::fill(output + kept_end, output + spec_.output_rows * row, std::byte());
    });
    return nullptr;
  }

 private:
  UpdateCacheSpec spec_;
  int copying_threads_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const UpdateCacheSpec& spec) {
  return new_operator<UpdateCache>(target, spec);
}

}  // namespace armnn_py
