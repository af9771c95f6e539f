#include "operators/core/stretches.hpp"

#include "operators/core/plane_rows.hpp"
#include "operators/core/table_limit.hpp"

namespace armnn_py {
namespace {

constexpr Size fewest_stretches = 8;
constexpr Size task_elements = 16 * 1024;
// In positions: the length of stretches that share nothing, and the longest period that others may have.
constexpr Size plain_length = 4096;

class Stretches final : public Operator {
 public:
  Stretches(const Target& target, const LongAxis& axis, Size length, const MakeStretch& make)
      : lines_(axis.lines),
        count_(ceil_div(axis.size, length)),
        input_pixel_bytes_(product({axis.block, axis.input_element_bytes})),
        input_line_bytes_(product({axis.input_size, input_pixel_bytes_})),
        line_bytes_(product({axis.size, axis.block, axis.output_element_bytes})),
        stretch_bytes_(length * axis.block * axis.output_element_bytes),
        task_stretches_(ceil_div(task_elements, length * axis.block)) {
    input_bytes = {product({lines_, input_line_bytes_})};
    output_bytes = {product({lines_, line_bytes_})};
    if (const Period& period = axis.period; length % period.outputs == 0) {
      shared_ = ceil_div(period.first, length);
      repeats_ = std::max<Size>(std::min(period.end, axis.size) / length - shared_ - 1, 0);
      shift_ = repeats_ > 0 ? length / period.outputs * period.inputs : 0;
    }
    table_size(product({count_ - repeats_, length, axis.entries}));

    Size most_scratch = 0;
    stretches_.reserve(count_ - repeats_);
    for (Size number = 0; number < count_; number += number == shared_ ? repeats_ + 1 : 1) {
      stretches_.push_back(make({target.isa, 1}, number * length, std::min(number * length + length, axis.size)));
      most_scratch = std::max(most_scratch, stretches_.back().op->scratch_bytes);
    }
    kept_inputs = all_inputs;
    variant = stretches_[stretches_.size() / 2].op->variant;
    threads_ = threads_for(target, (double(input_bytes[0]) + double(output_bytes[0]) * double(axis.taps)) / 16);
    scratch_ = reserve<std::byte>(most_scratch, threads_);
  }

  Failure run(const Call& call) const override {
    parallel_for_rows(threads_, lines_, count_, task_stretches_, [&](Size line, Size first, Size end, int worker) {
      for (Size number = first; number < end; ++number) {
        const Size repeat = std::clamp<Size>(number - shared_, 0, repeats_);
        const auto& [first_input, op] = stretches_[number - repeat];
        const Size position = first_input + (number - repeat == shared_ ? repeat * shift_ : 0);
        std::byte* const input = call.inputs[0] + line * input_line_bytes_ + position * input_pixel_bytes_;
        std::byte* const output = call.outputs[0] + line * line_bytes_ + number * stretch_bytes_;
        op->run({&input, &output, scratch_.of(call, worker)});
      }
    });
    return nullptr;
  }

 private:
  Size lines_, count_, input_pixel_bytes_, input_line_bytes_, line_bytes_, stretch_bytes_, task_stretches_;
  // Stretch `shared_` also serves the next `repeats_`, each `shift_` positions further along the input.
  Size shared_ = 0, repeats_ = 0, shift_ = 0;
  std::vector<Stretch> stretches_;
  int threads_;
  Scratch<std::byte> scratch_;
};

}  // namespace

OperatorPointer in_stretches(const Target& target, const LongAxis& axis, const MakeStretch& make) {
  const Size elements = product({axis.lines, axis.size, axis.block});
  require(elements > 0, "the output is empty");
  const bool repeats = axis.period.end > axis.period.first && axis.period.outputs <= plain_length;
  // A shorter stretch is sooner built, and a longer one runs with fewer calls.
  const Size wanted = std::max<Size>(std::clamp<Size>(elements / 128, 512, 2048) / axis.block, 64);
  const Size length = repeats ? round_up(wanted, axis.period.outputs) : plain_length;
  return axis.size < fewest_stretches * length ? nullptr : new_operator<Stretches>(target, axis, length, make);
}

}  // namespace armnn_py
