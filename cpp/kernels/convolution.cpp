#include "kernels/convolution.hpp"

#include "kernels/activation_math.hpp"
#include "kernels/gemm.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// Makes the compiler keep a loaded value that is used several times, where it would rather load it again each time.
ARMNN_INLINE Float in_register(Float a) {
#if defined(__x86_64__)
  asm("" : "+v"(a.raw));
#endif
  return a;
}

void finish(float* sums, Size count, const float* residual, const Activation& activation) {
  if (residual) {
    for_each_vector(
        count, [&](Size i, auto lanes) { store(sums + i, load(sums + i, lanes) + load(residual + i, lanes), lanes); });
  }
  if (activation.function != ActivationFunction::identity) activate_span(activation, sums, sums, count);
}

template <int Pixels = 8>
void depthwise_pixels(const DepthwiseRow& row, Size pixel) {
  const Size step = row.step, channels = row.channels, tap_count = row.tap_count;
  const bool is_relu = row.activation.function == ActivationFunction::relu && !row.residual;
  for (; pixel + Pixels <= row.pixels; pixel += Pixels) {
    float* output = row.output + pixel * channels;
    for_each_vector(channels, [&](Size channel, auto lanes) {
      const float* weights = row.panels + channel / panel_width * tap_count * panel_width + channel % panel_width;
      Float sums[Pixels];
      ARMNN_UNROLL
      for (Float& sum : sums) sum = load(row.bias + channel, lanes);
      for (Size tap = 0; tap < tap_count; ++tap) {
        const float* input = row.taps[tap] + pixel * step + channel;
        const Float weight = load(weights + tap * panel_width);
        ARMNN_UNROLL
        for (int i = 0; i < Pixels; ++i) sums[i] = fma(load(input + i * step, lanes), weight, sums[i]);
      }
      // Only the last row of taps is new to the cache. What the next pixels need is fetched in the order of memory.
      const Size ahead = (pixel + Pixels) * step + channel * Pixels * (step / channels);
      ARMNN_UNROLL
      for (int i = 0; i < Pixels; ++i) {
        prefetch(row.taps[tap_count - 1], ahead + i * width);
        prefetch(output, Pixels * channels + channel * Pixels + i * width);
        store(output + i * channels + channel, is_relu ? relu(sums[i]) : sums[i], lanes);
      }
    });
    if (!is_relu)
      finish(output, Pixels * channels, row.residual ? row.residual + pixel * channels : nullptr, row.activation);
  }
  if constexpr (Pixels > 1) {
    if (pixel < row.pixels) depthwise_pixels<Pixels / 2>(row, pixel);
  }
}

void depthwise(const DepthwiseRow& row) { depthwise_pixels(row, 0); }

template <int Channels, int Vectors = register_count == 32 ? 6 : 12 / (Channels < 2 ? 2 : Channels)>
void narrow_pixels(const NarrowRow& row, Size channel, Size pixel) {
  for (; pixel + (Vectors - 1) * width < row.pixels; pixel += Vectors * width) {
    Float sums[Channels][Vectors];
    ARMNN_UNROLL
    for (int c = 0; c < Channels; ++c) {
      ARMNN_UNROLL
      for (Float& sum : sums[c]) sum = row.bias[channel + c];
    }
    for (Size k = 0; k < row.depth; ++k) {
      const float* input = row.input + pixel + row.offsets[k];
      Float weights[Channels];
      ARMNN_UNROLL
      for (int c = 0; c < Channels; ++c) weights[c] = row.panel[k * panel_width + channel + c];
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Float x = in_register(load(input + v * width));
        ARMNN_UNROLL
        for (int c = 0; c < Channels; ++c) sums[c][v] = fma(x, weights[c], sums[c][v]);
      }
    }
    ARMNN_UNROLL
    for (int c = 0; c < Channels; ++c) {
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v)
        store(row.output + (channel + c) * row.output_stride + pixel + v * width, sums[c][v]);
    }
  }
  if constexpr (Vectors > 1) {
    if (pixel < row.pixels) narrow_pixels<Channels, Vectors / 2>(row, channel, pixel);
  }
}

void narrow(const NarrowRow& row) {
  constexpr Size most = register_count == 32 ? 4 : 3;
  for (Size channel = 0, count; channel < row.channels; channel += count) {
    const Size left = row.channels - channel;
    count = left <= most ? left : left <= 2 * most ? (left + 1) / 2 : 3;
    (count == 1   ? narrow_pixels<1>
     : count == 2 ? narrow_pixels<2>
     : count == 3 ? narrow_pixels<3>
                  : narrow_pixels<most>)(row, channel, 0);
  }
}

}  // namespace

template <>
const ConvolutionKernels& table() {
  static constexpr ConvolutionKernels kernels{width, depthwise, narrow, finish};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
