#include "operators/quantized/elementwise.hpp"

#include <bit>

#include "operators/loop_nest.hpp"
#include "operators/quantized/dispatch.hpp"

namespace armnn_py {
namespace {

constexpr Size task_elements = 16 * 1024;

// An operator that calls body(call, first, end) for shares of `count` items, each of about `elements`.
template <class Body>
OperatorPointer shared_out(const Target& target, const char* variant, std::vector<Size> input_bytes, Size output_bytes,
                           Size count, Size elements, double cycles_per_element, Body body) {
  struct SharedOut final : Operator {
    SharedOut(int threads, Size count, Size share, Body body)
        : threads(threads), count(count), share(share), body(std::move(body)) {}

    Failure run(const Call& call) const override {
      parallel_for(threads, ceil_div(count, share),
                   [&](Size task, int) { body(call, task * share, std::min(task * share + share, count)); });
      return nullptr;
    }

    int threads;
    Size count, share;
    Body body;
  };
  const int threads = byte_threads_for(target, double(count) * double(elements) * cycles_per_element);
  // Equal shares, so that each thread tends to get the part that it wrote in the layer before.
  const Size tasks = round_up(ceil_div(count, ceil_div(task_elements, std::max<Size>(elements, 1))), threads);
  const Size share = round_up(ceil_div(count, std::max<Size>(tasks, 1)), elements == 1 ? cache_line : 1);
  auto result = std::make_shared<SharedOut>(threads, count, std::max<Size>(share, 1), std::move(body));
  result->variant = variant;
  result->input_bytes = std::move(input_bytes);
  result->output_bytes = {output_bytes};
  return result;
}

// An operator that calls body(call, pairs) for each run along which the operands step evenly.
template <class Body>
OperatorPointer pairwise(const Target& target, const char* variant, const Broadcast& broadcast, double cycles_per_pair,
                         Body body) {
  LoopNest<2> nest(broadcast.shape, {broadcast.left_strides, broadcast.right_strides});
  const std::vector<Size> input_bytes{nest.extent(0), nest.extent(1)};
  const Size count = nest.count();
  const auto run = nest.take_innermost();
  require(run.strides[0] <= 1 && run.strides[1] <= 1, "an operand is not contiguous");
  const auto share = [=](const Call& call, Size first, Size end) {
    for (Size length; first < end; first += length) {
      const Size along = first % run.count;
      const auto [left, right] = nest.offsets_at(first / run.count);
      length = std::min(run.count - along, end - first);
      body(call, {call.input<std::uint8_t>(0) + left + along * run.strides[0],
                  call.input<std::uint8_t>(1) + right + along * run.strides[1], run.strides[0], run.strides[1],
                  call.output<std::int8_t>(0) + first, length});
    }
  };
  return shared_out(target, variant, input_bytes, count, count, 1, cycles_per_pair, share);
}

// a * b / 2^31, with ties rounded up.
Size high_product(Size a, Size b) { return (a * b + (1 << 30)) >> 31; }

// 2^(n - 1) / x with 31 bits of fraction, where x has n bits: Newton's iteration, from 48/17 - 32/17 * x / 2^n.
Size reciprocal(std::uint32_t x) {
  const Size half = x << std::countl_zero(x) >> 1;
  Size y = 1515870810 + high_product(half, -1010580540);
  for (int round = 0; round < 3; ++round) y += 4 * high_product(y, (1 << 29) - high_product(half, y));
  return std::min<Size>(2 * y, INT32_MAX);
}

}  // namespace

OperatorPointer quantize_bytes(const Target& target, Size count, float scale, bool ties_away, ByteRange range) {
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const auto body = [=](const Call& call, Size first, Size end) {
    kernels->quantize(call.input(0) + first, scale, ties_away, range, call.output<std::int8_t>(0) + first, end - first);
  };
  return shared_out(target, "bytes", {product({count, 4})}, count, count, 1, 0.5, body);
}

OperatorPointer dequantize_bytes(const Target& target, Size count, float scale, ByteEncoding stored) {
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const auto body = [=](const Call& call, Size first, Size end) {
    kernels->dequantize(call.input<std::uint8_t>(0) + first, stored, scale, call.output(0) + first, end - first);
  };
  return shared_out(target, "bytes", {count}, product({count, 4}), count, 1, 0.25, body);
}

OperatorPointer look_up(const Target& target, Size count) {
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  return shared_out(target, "table", {count, 256}, count, count, 1, 0.5, [=](const Call& call, Size first, Size end) {
    kernels->look_up(call.input<std::int8_t>(1), call.input<std::uint8_t>(0) + first,
                     call.output<std::int8_t>(0) + first, end - first);
  });
}

OperatorPointer look_up_pairs(const Target& target, const Broadcast& broadcast, std::optional<LinearGuess> guess) {
  require(!guess || (guess->shift >= 0 && guess->shift < 31), "the shift is out of range");
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const auto body = [=](const Call& call, const BytePairs& pairs) {
    kernels->look_up_pairs(call.input<std::int8_t>(2), guess ? &*guess : nullptr, pairs);
  };
  const OperatorPointer result = pairwise(target, guess ? "linear_table" : "table", broadcast, guess ? 1 : 2, body);
  result->input_bytes.push_back(256 * 256);
  return result;
}

OperatorPointer multiply_pairs(const Target& target, const Broadcast& broadcast, ByteEncoding left, ByteEncoding right,
                               const Rescaling& rescaling) {
  require(rescaling.can_be_fused() && rescaling.channels() == 1 && rescaling.arithmetic() != Arithmetic::float64,
          "the rescaling does not suit a product of pairs");
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const auto body = [=, lanes = rescaling.repeated(logical_lanes)](const Call&, const BytePairs& pairs) {
    kernels->multiply_pairs(lanes.from(0), left, right, pairs);
  };
  return pairwise(target, "bytes", broadcast, 1, body);
}

OperatorPointer rescale(const Target& target, Size rows, const Rescaling& rescaling) {
  require(rescaling.arithmetic() == Arithmetic::fixed_point, "the rescaling is not in fixed point");
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const Size channels = rescaling.channels(), count = product({rows, channels});
  const auto body = [=](const Call& call, Size first, Size end) {
    for (Size start = first * channels; start < end * channels; start += channels) {
      kernels->rescale(rescaling.from(0), call.input<std::int32_t>(0) + start, channels,
                       call.output<std::int8_t>(0) + start);
    }
  };
  return shared_out(target, "rescale", {product({count, 4})}, count, rows, channels, 1, body);
}

OperatorPointer pool_bytes(const Target& target, BytePoolingMethod method, ByteEncoding stored, Size batch,
                           const std::array<ByteWindows, 3>& axes, Size channels) {
  Size inputs = channels, pixels = batch, taps = 1, strides[3];
  for (int axis = 2; axis >= 0; --axis) {
    const auto& [size, dilation, starts, counts] = axes[axis];
    require(!starts.empty() && starts.size() == counts.size() && dilation > 0, "the windows are malformed");
    for (std::size_t i = 0; i < starts.size(); ++i) {
      require(starts[i] >= 0 && (counts[i] == 0 || sum({starts[i], product({counts[i] - 1, dilation})}) < size),
              "a window leaves its axis");
    }
    strides[axis] = inputs, inputs = product({inputs, size});
    pixels = product({pixels, std::ssize(starts)}), taps = product({taps, std::ranges::max(counts)});
  }
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const Size row_pixels = std::ssize(axes[2].starts), rows = pixels / row_pixels;
  const Size row_bytes = product({row_pixels, channels, method == BytePoolingMethod::sum ? 4 : 1});
  const auto body = [=](const Call& call, Size first, Size end) {
    const ByteWindows& across = axes[2];
    for (Size number = first; number < end; ++number) {
      BytePoolingRow row{call.input<std::uint8_t>(0),
                         {},
                         {},
                         across.starts.data(),
                         across.counts.data(),
                         row_pixels,
                         across.dilation,
                         channels,
                         stored};
      Size rest = number;
      for (int axis = 1; axis >= 0; --axis) {
        const Size outputs = std::ssize(axes[axis].starts), index = rest % outputs;
        row.input += axes[axis].starts[index] * strides[axis];
        row.rows[axis] = axes[axis].counts[index];
        row.row_steps[axis] = row.rows[axis] > 1 ? axes[axis].dilation * strides[axis] : 0;
        rest /= outputs;
      }
      row.input += rest * inputs;
      kernels->pool(method, row, call.outputs[0] + number * row_bytes);
    }
  };
  return shared_out(target, "bytes", {product({batch, inputs})}, product({rows, row_bytes}), rows,
                    product({row_pixels, channels, taps}), 0.1, body);
}

OperatorPointer softmax_bytes(const Target& target, AxisView view, bool input_is_signed, bool output_is_signed,
                              const std::array<std::int32_t, 256>& exponentials) {
  require(exponentials[0] >= 1 << 30 && std::ranges::min(exponentials) >= 0, "the exponentials are out of range");
  const Size count = product({view.outer, view.length, view.inner});
  const int input_flip = 128 * input_is_signed, output_flip = 128 * output_is_signed;
  const auto body = [=](const Call& call, Size first, Size end) {
    const Size step = view.inner, extent = view.length * step;
    for (Size line = first; line < end; ++line) {
      const Size start = line / step * extent + line % step;
      const std::uint8_t* input = call.input<std::uint8_t>(0) + start;
      std::uint8_t* output = call.output<std::uint8_t>(0) + start;
      int largest = 0;
      for (Size i = 0; i < extent; i += step) largest = std::max(largest, input[i] ^ input_flip);
      const auto term = [&](Size i) -> Size { return exponentials[largest - (input[i] ^ input_flip)]; };
      Size total = 0;
      for (Size i = 0; i < extent; i += step) total += (term(i) + (1 << 11)) >> 12;
      const auto held = std::uint32_t(std::min<Size>(total, INT32_MAX));
      const Size inverse = reciprocal(held), shift = std::bit_width(held) + 3;
      for (Size i = 0; i < extent; i += step) {
        const Size steps = (high_product(inverse, term(i)) + (Size(1) << (shift - 1))) >> shift;
        output[i] = std::uint8_t(std::min<Size>(steps, 255) ^ output_flip);
      }
    }
  };
  return shared_out(target, "fixed_point", {count}, count, view.outer * view.inner, view.length, 5, body);
}

}  // namespace armnn_py
