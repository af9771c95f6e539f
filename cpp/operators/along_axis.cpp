#include "operators/along_axis.hpp"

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
  return std::make_shared<AlongAxis<Output, Kernel>>(target, view, writes, cycles, kernel);
}

}  // namespace

OperatorPointer reduce(const Target& target, AxisView view, Reduction reduction) {
  const auto kernel = kernels_for<AlongAxisKernels>(target).reduce;
  return along_axis(target, view, Writes::each_line, 0.2,
                    [=](Lines lines, auto... tensors) { kernel(lines, reduction, tensors...); });
}

OperatorPointer find_extreme(const Target& target, AxisView view, bool largest, bool last) {
  const auto kernel = kernels_for<AlongAxisKernels>(target).find_extreme;
  return along_axis<std::int64_t>(target, view, Writes::each_line, 0.5,
                                  [=](Lines lines, auto... tensors) { kernel(lines, largest, last, tensors...); });
}

OperatorPointer softmax(const Target& target, AxisView view, float beta, bool logarithm) {
  const auto kernel = kernels_for<AlongAxisKernels>(target).softmax;
  return along_axis(target, view, Writes::each_element, 1.5,
                    [=](Lines lines, auto... tensors) { kernel(lines, beta, logarithm, tensors...); });
}

OperatorPointer lp_normalize(const Target& target, AxisView view, Reduction norm, float eps) {
  const auto kernel = kernels_for<AlongAxisKernels>(target).lp_normalize;
  return along_axis(target, view, Writes::each_element, 1,
                    [=](Lines lines, auto... tensors) { kernel(lines, norm, eps, tensors...); });
}

OperatorPointer cumulative_sum(const Target& target, AxisView view, bool exclusive, bool reverse) {
  const auto kernel = kernels_for<AlongAxisKernels>(target).cumulative_sum;
  return along_axis(target, view, Writes::each_element, 2,
                    [=](Lines lines, auto... tensors) { kernel(lines, exclusive, reverse, tensors...); });
}

OperatorPointer local_response(const Target& target, AxisView view, Size size, double alpha, float beta, float bias) {
  require(size > 0, "the window is empty");
  const auto kernel = kernels_for<AlongAxisKernels>(target).local_response;
  const LocalResponse by{std::min((size - 1) / 2, view.length), std::min(size / 2, view.length),
                         float(alpha / double(size)), beta, bias};
  return along_axis(target, view, Writes::each_element, 6,
                    [=](Lines lines, auto... tensors) { kernel(lines, by, tensors...); });
}

}  // namespace armnn_py
