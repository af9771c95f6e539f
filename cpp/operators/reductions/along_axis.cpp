#include "operators/reductions/along_axis.hpp"

namespace armnn_py {
namespace {

// Rows are taken so many elements at a time, so that a second pass finds them in the first-level cache.
constexpr Size block_elements = 4096;

enum class Writes { each_line, each_element };

// Calls kernel(lines, input, output) for each block of lines.
template <class Output, class Kernel>
class AlongAxis final : public Operator {
 public:
  AlongAxis(const Target& target, AxisView view, Writes writes, double cycles_per_element, Kernel kernel)
      : writes_(writes), kernel_(kernel) {
    const Size lines = product({view.outer, view.inner}), elements = product({lines, view.length});
    require(lines > 0, "the output is empty");
    input_bytes = {product({elements, sizeof(float)})};
    output_bytes = {product({writes == Writes::each_line ? lines : elements, sizeof(Output)})};

    if (view.length <= 1) view = {1, view.length, lines};
    const bool rows = view.inner == 1;
    variant = rows ? "rows" : "columns";
    slabs_ = rows ? 1 : view.outer;
    slab_ = rows ? Lines{view.outer, view.length, view.length, 1} : Lines{view.inner, view.length, 1, view.inner};
    block_lines_ = rows ? std::clamp<Size>(block_elements / (view.length + 1), 1, Lines::most) : Lines::most;
    threads_ = threads_for(target, double(elements) * cycles_per_element);
  }

  Failure run(const Call& call) const override {
    const Size blocks = ceil_div(slab_.count, block_lines_);
    parallel_for(threads_, slabs_ * blocks, [&](Size task, int) {
      const Size before = task / blocks * slab_.count, line = task % blocks * block_lines_;
      const Size start = before * slab_.length + line * slab_.stride;
      const Lines block{std::min(block_lines_, slab_.count - line), slab_.length, slab_.stride, slab_.step};
      Output* output = call.output<Output>(0) + (writes_ == Writes::each_line ? before + line : start);
      kernel_(block, call.input(0) + start, output);
    });
    return nullptr;
  }

 private:
  Writes writes_;
  Kernel kernel_;
  // Evenly spaced lines: all rows, or the columns of one outer index.
  Lines slab_;
  Size slabs_, block_lines_;
  int threads_;
};

template <class Output = float, class Kernel>
OperatorPointer along_axis(const Target& target, AxisView view, Writes writes, double cycles, Kernel kernel) {
  return new_operator<AlongAxis<Output, Kernel>>(target, view, writes, cycles, kernel);
}

}  // namespace

OperatorPointer make_operator(const Target& target, const ReduceSpec& spec) {
  const auto kernel = kernels_for<AlongAxisKernels>(target).reduce;
  return along_axis(target, spec.view, Writes::each_line, 0.2,
                    [=](Lines lines, auto... tensors) { kernel(lines, spec.reduction, tensors...); });
}

OperatorPointer make_operator(const Target& target, const FindExtremeSpec& spec) {
  const auto kernel = kernels_for<AlongAxisKernels>(target).find_extreme;
  return along_axis<std::int64_t>(target, spec.view, Writes::each_line, 0.5, [=](Lines lines, auto... tensors) {
    kernel(lines, spec.largest, spec.last, tensors...);
  });
}

OperatorPointer make_operator(const Target& target, const SoftmaxSpec& spec) {
  const auto kernel = kernels_for<AlongAxisKernels>(target).softmax;
  return along_axis(target, spec.view, Writes::each_element, 1.5,
                    [=](Lines lines, auto... tensors) { kernel(lines, spec.beta, spec.logarithm, tensors...); });
}

OperatorPointer make_operator(const Target& target, const LpNormalizeSpec& spec) {
  const auto kernel = kernels_for<AlongAxisKernels>(target).lp_normalize;
  return along_axis(target, spec.view, Writes::each_element, 1,
                    [=](Lines lines, auto... tensors) { kernel(lines, spec.norm, spec.eps, tensors...); });
}

OperatorPointer make_operator(const Target& target, const CumulativeSumSpec& spec) {
  const auto kernel = kernels_for<AlongAxisKernels>(target).cumulative_sum;
  return along_axis(target, spec.view, Writes::each_element, 2,
                    [=](Lines lines, auto... tensors) { kernel(lines, spec.exclusive, spec.reverse, tensors...); });
}

OperatorPointer make_operator(const Target& target, const LocalResponseSpec& spec) {
  const auto [view, size, alpha, beta, bias] = spec;
  require(size > 0, "the window is empty");
  const auto kernel = kernels_for<AlongAxisKernels>(target).local_response;
  const LocalResponse by{std::min((size - 1) / 2, view.length), std::min(size / 2, view.length),
                         float(alpha / double(size)), beta, bias};
  return along_axis(target, view, Writes::each_element, 6,
                    [=](Lines lines, auto... tensors) { kernel(lines, by, tensors...); });
}

}  // namespace armnn_py
