#include "operators/elementwise/elementwise.hpp"

#include <cstring>
#include <numeric>

namespace armnn_py {
namespace {

// Half a dozen values of this size share a first-level cache.
constexpr Size block_elements = 1024;

constexpr std::size_t arity(ElementOperation operation) {
  if (operation >= ElementOperation::activate) return 1;
  return operation == ElementOperation::where || operation == ElementOperation::multiply_add ? 3 : 2;
}

ElementOptions options_of(const ElementStep& step) {
  const Coding coding = step.coding.value_or(Coding{});
  const auto is_within = [](int x, int low, int high) { return low <= x && x <= high; };
  require(step.operation < ElementOperation::decode ||
              (is_within(coding.bits, 2, 8) && is_within(coding.fraction_bits, 0, 7) && is_within(coding.bias, 0, 32)),
          "the coding is out of range");
  return {{step.function, float(step.a), float(step.b)}, step.a, step.b, coding};
}

// Roughly, for each element.
double cycles_of(const std::vector<ElementStep>& steps) {
  double cycles = 0;
  for (const ElementStep& step : steps) {
    cycles += step.operation == ElementOperation::power ? 5 : step.operation == ElementOperation::activate ? 0.5 : 0.25;
  }
  return cycles;
}

// Each input's strides along the output's axes: 0 where it is broadcast.
auto broadcast_strides(const std::vector<Size>& shape, const std::vector<ElementInput>& inputs) {
  require(inputs.size() <= Elementwise::max_inputs, "there are too many inputs");
  std::array<std::vector<Size>, Elementwise::max_inputs> strides;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const std::vector<Size>& own = inputs[input].shape;
    require(own.size() <= shape.size(), "an input has more axes than the output");
    strides[input].resize(shape.size());
    Size stride = 1;
    for (std::size_t from_end = 1; from_end <= own.size(); ++from_end) {
      const Size size = own[own.size() - from_end];
      require(size == 1 || size == shape[shape.size() - from_end], "an input does not broadcast to the output");
      if (size > 1) strides[input][shape.size() - from_end] = stride;
      stride = product({stride, size});
    }
  }
  return strides;
}

}  // namespace

Elementwise::Elementwise(const Target& target, const ElementwiseSpec& spec)
    : kernels_(kernels_for<ElementwiseKernels>(target)),
      outer_(spec.shape, broadcast_strides(spec.shape, spec.inputs)),
      threads_(threads_for(target, double(outer_.count()) * cycles_of(spec.steps))) {
  input_bytes.reserve(spec.inputs.size()), steps_.reserve(spec.steps.size());
  types_.reserve(spec.inputs.size() + spec.steps.size());
  for (const auto& [type, own_shape] : spec.inputs) {
    const Size extent = outer_.extent(int(types_.size()));
    kept_inputs |= std::uint32_t(extent != outer_.count()) << types_.size();
    input_bytes.push_back(product({extent, bytes_of(type)}));
    types_.push_back(type);
  }
  const int buffer_count = plan_steps(spec.steps);
  output_bytes = {product({outer_.count(), bytes_of(types_.back())})};
  variant = outer_.loops.size() > 1 ? "broadcast" : "elementwise";

  columns_ = outer_.take_innermost();
  rows_ = outer_.take_innermost();
  blocking_ = Blocking::of(outer_.count(), rows_.count, columns_.count, block_elements, block_elements);
  // Where they can, blocks are whole vectors.
  const Size aligned_rows = repeated_elements / std::gcd(columns_.count, Size(repeated_elements));
  if (blocking_.block_rows > aligned_rows) blocking_.block_rows -= blocking_.block_rows % aligned_rows;

  const Size elements = std::min(blocking_.block_rows, rows_.count) * blocking_.block_columns;
  const Size widest = bytes_of(std::ranges::max(types_, {}, [](ElementType type) { return bytes_of(type); }));
  buffer_bytes_ = round_up(round_up(elements, repeated_elements) * widest + repeat_overshoot_bytes, cache_line);
  buffers_ = reserve<std::byte>(buffer_count * buffer_bytes_, threads_);
}

// Checks the steps and gives each a kernel and a buffer. Returns the number of buffers; the first are the inputs'.
int Elementwise::plan_steps(const std::vector<ElementStep>& steps) {
  require(!steps.empty() && steps.size() <= max_steps, "there are no steps, or too many");
  const int input_count = int(types_.size());
  std::vector<int> last_reader(input_count + steps.size());
  for (int value = input_count; const ElementStep& step : steps) {
    require(step.operands.size() == arity(step.operation), "a step has the wrong number of operands");
    for (int operand : step.operands) {
      require(0 <= operand && operand < value, "a step reads a value that is not computed yet");
      last_reader[operand] = value;
    }
    ++value;
  }
  std::vector<int> holds;  // the value in each of the steps' buffers
  for (const ElementStep& step : steps) {
    const ElementType type = types_[step.operands.back()];
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      const bool is_condition = i == 0 && step.operation == ElementOperation::where;
      require(types_[step.operands[i]] == (is_condition ? ElementType::boolean : type), "an operand's type is wrong");
    }
    const ElementKernel kernel = kernels_.find(step.operation, type, step.result);
    require(kernel != nullptr, "no kernel has this operation on these types");
    const int value = int(types_.size());
    auto spare = std::ranges::find_if(holds, [&](int held) { return last_reader[held] < value; });
    if (spare == holds.end()) spare = holds.insert(spare, value);
    *spare = value;
    steps_.push_back({kernel, step.operands, options_of(step), input_count + int(spare - holds.begin())});
    types_.push_back(step.result);
  }
  return input_count + int(holds.size());
}

ElementRun::Operand Elementwise::operand_for(int input, const std::byte* source, const Blocking::Block& block,
                                             std::byte* buffer, Written& written) const {
  const bool varies_across = columns_.strides[input] != 0, varies_down = block.rows > 1 && rows_.strides[input] != 0;
  if (varies_across && (varies_down || block.rows == 1)) return {source, 1};
  const bool is_single = !varies_across && !varies_down;
  const Size rows = is_single ? 0 : block.rows, bytes = bytes_of(types_[input]);
  if (written.source != source || written.rows != rows) {
    written = {source, rows};
    if (is_single) {
      kernels_.repeat(source, bytes, 1, repeated_elements, buffer);
    } else if (varies_down) {
      kernels_.repeat(source, bytes, rows, block.columns, buffer);
    } else {
      const Size row_bytes = block.columns * bytes, total = rows * row_bytes;
      std::memcpy(buffer, source, row_bytes);
      for (Size done = row_bytes; done < total; done *= 2)
        std::memcpy(buffer + done, buffer, std::min(done, total - done));
    }
  }
  return {buffer, is_single ? 0 : 1};
}

void Elementwise::run_blocks(const Call& call, Size first, Size end, std::byte* buffers) const {
  const int input_count = int(input_bytes.size());
  Written written[max_inputs];
  for (int input = 0; input < input_count; ++input) written[input].source = nullptr;
  ElementRun::Operand values[max_inputs + max_steps];
  Blocking::Block block = blocking_.at(first);
  Nest::Offsets offsets = outer_.offsets_at(block.outer);
  std::byte* output = call.outputs[0] + ((block.outer * rows_.count + block.row) * columns_.count + block.column) *
                                            bytes_of(types_.back());

  for (Size index = first; index < end; ++index) {
    int value = 0;
    for (; value < input_count; ++value) {
      const Size start = offsets[value] + block.row * rows_.strides[value] + block.column * columns_.strides[value];
      const std::byte* source = call.inputs[value] + start * bytes_of(types_[value]);
      values[value] = operand_for(value, source, block, buffers + value * buffer_bytes_, written[value]);
    }
    ElementRun run{.operands = {}, .output = nullptr, .count = block.rows * block.columns, .options = nullptr};
    for (const Step& step : steps_) {
      for (std::size_t i = 0; i < step.operands.size(); ++i) run.operands[i] = values[step.operands[i]];
      run.output = &step == &steps_.back() ? output : buffers + step.buffer * buffer_bytes_;
      run.options = &step.options;
      step.kernel(run);
      values[value++] = {run.output, 1};
    }
    output += run.count * bytes_of(types_.back());

    // On to the next block without a division, which would cost as much as a light step.
    if ((block.column += block.columns) == columns_.count) {
      block.column = 0;
      if ((block.row += block.rows) == rows_.count) {
        block.row = 0;
        if (index + 1 < end) offsets = outer_.offsets_at(++block.outer);
      }
      block.rows = std::min(blocking_.block_rows, rows_.count - block.row);
    }
    block.columns = std::min(blocking_.block_columns, columns_.count - block.column);
  }
}

Failure Elementwise::run(const Call& call) const {
  const Size blocks = blocking_.tasks(), share = threads_ == 1 ? blocks : ceil_div(blocks, 4 * threads_);
  parallel_for(threads_, ceil_div(blocks, share), [&](Size task, int worker) {
    run_blocks(call, task * share, std::min(blocks, (task + 1) * share), buffers_.of(call, worker));
  });
  return nullptr;
}

}  // namespace armnn_py
