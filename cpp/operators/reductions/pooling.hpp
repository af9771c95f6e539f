// Pools a float32 tensor of shape (batch, depth, height, width, channels). Channels-first data is a batch of pictures
// with one channel, and gives the same bits.
//
// Windows are separable. For each output row, the input rows under it are merged into one padded row in scratch, and
// the window then slides along that. Results whose sums leave the range of float32 are pooled again, from values
// multiplied by a power of two.
#pragma once

#include "kernels/pooling.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct PoolingAxis {
  Size size, kernel, stride, dilation, before;
  // For each output, how many taps count towards a mean.
  Table<float> divisors;
  ARMNN_FIELDS(PoolingAxis, size, kernel, stride, dilation, before, divisors);

  // The taps of one window that lie inside the input: `count` of them, from the position `first`.
  struct Taps {
    Size first, count;
  };

  Size outputs() const { return std::ssize(divisors); }
  Size padded_size() const;
  Taps taps(Size output) const;
};

struct PoolingSpec {
  using Operator = class Pooling;
  PoolingAlgorithm algorithm;
  Size batch;
  PoolingAxis depth, height, width;
  Size channels;
  ARMNN_FIELDS(PoolingSpec, algorithm, batch, depth, height, width, channels);
};

class Pooling final : public Operator {
 public:
  Pooling(const Target& target, const PoolingSpec& spec);
  Failure run(const Call& call) const override;

 private:
  void pool_rows(const Call& call, Size first, Size end, int worker) const;

  const PoolingKernels& kernels_;
  PoolingAlgorithm algorithm_;
  PoolingAxis depth_, height_, width_;
  std::vector<PoolingAxis::Taps> depth_taps_, height_taps_;
  Size channels_, output_rows_, task_rows_, band_rows_, padded_length_;
  // By output element. Only narrow pixels have them.
  std::vector<std::int32_t> starts_;
  std::vector<float> divisors_;
  int threads_;
  Scratch<float> band_, rescaled_;
  Scratch<Size> offsets_;
};

}  // namespace armnn_py
