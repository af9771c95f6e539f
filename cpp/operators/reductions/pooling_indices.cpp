#include "operators/reductions/pooling_indices.hpp"

#include "operators/core/sort_key.hpp"

namespace armnn_py {
namespace {

template <class T>
class PoolingIndices final : public Operator {
 public:
  PoolingIndices(const Target& target, const PoolingIndicesSpec& spec)
      : windows_(spec.windows), column_major_(spec.column_major) {
    const auto& [batch, depth, height, width, channels] = windows_;
    require(channels == 1, "the channels must be part of the batch");
    variant = "indices";
    input_bytes = {product({batch, depth.size, height.size, width.size, sizeof(T)})};
    output_bytes = {product({batch, depth.outputs, height.outputs, width.outputs, sizeof(Size)})};
    threads_ = threads_for(target, double(output_bytes[0]) / 2 * depth.kernel * height.kernel * width.kernel);
  }

  Failure run(const Call& call) const override {
    parallel_for(threads_, windows_.batch, [&](Size picture, int) { search_picture(call, picture); });
    return nullptr;
  }

 private:
  using Taps = PoolingAxis::Taps;

  void search_picture(const Call& call, Size picture) const {
    const auto [batch, depth, height, width, channels] = windows_;
    const Size start = picture * depth.size * height.size * width.size;
    Size* output = call.output<Size>(0) + picture * depth.outputs * height.outputs * width.outputs;
    for (Size z = 0; z < depth.outputs; ++z) {
      for (Size y = 0; y < height.outputs; ++y) {
        const Taps planes = depth.taps(z), lines = height.taps(y);
        for (Size x = 0; x < width.outputs; ++x) {
          const Size place = search_window(call.input<T>(0) + start, planes, lines, width.taps(x));
          *output++ = place < 0 ? -1 : start + (column_major_ ? reversed(place) : place);
        }
      }
    }
  }

  ARMNN_INLINE Size search_window(const T* picture, Taps planes, Taps lines, Taps columns) const {
    const auto& [batch, depth, height, width, channels] = windows_;
    std::uint64_t highest = 0;  // below the key of any float
    Size best = -1;
    for (Size i = 0; i < planes.count; ++i) {
      for (Size j = 0; j < lines.count; ++j) {
        const Size line = (planes.first + i * depth.dilation) * height.size + lines.first + j * height.dilation;
        for (Size k = 0; k < columns.count; ++k) {
          const Size place = line * width.size + columns.first + k * width.dilation;
          const std::uint64_t key = sort_key(picture[place]);
          // As arithmetic, since a branch could not be predicted.
          best += (place - best) & -Size(key > highest);
          highest = std::max(highest, key);
        }
      }
    }
    return best;
  }

  Size reversed(Size place) const {
    const auto& [batch, depth, height, width, channels] = windows_;
    const Size line = place / width.size;
    return (place % width.size * height.size + line % height.size) * depth.size + line / height.size;
  }

  PoolingWindows windows_;
  bool column_major_;
  int threads_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const PoolingIndicesSpec& spec) {
  if (spec.type == ElementType::float32) return new_operator<PoolingIndices<float>>(target, spec);
  require(spec.type == ElementType::float64, "there is no kernel for the data type");
  return new_operator<PoolingIndices<double>>(target, spec);
}

}  // namespace armnn_py
