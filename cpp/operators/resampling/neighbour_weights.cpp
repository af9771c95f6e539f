#include "operators/resampling/neighbour_weights.hpp"

namespace armnn_py {
namespace {

class NeighbourWeights final : public Operator {
 public:
  explicit NeighbourWeights(const NeighbourWeightsSpec& spec)
      : spec_(spec), coordinates_(spec.axis, spec.mode, spec.precision) {
    variant = "weights";
    output_bytes.assign(2, product({spec.axis.size, 4}));
  }

  Failure run(const Call& call) const override {
    for (Size position = 0; position < spec_.axis.size; ++position) {
      const Coordinate at = coordinates_.at(position);
      // Beyond an edge both sources are the edge, and TFLite lets their weights leave the range from 0 to 1.
      const Size beyond = at.whole - std::clamp<Size>(at.whole, 0, spec_.axis.source_size - 1);
      if (spec_.precision == CoordinatePrecision::ten_bits) {
        const auto above = std::uint32_t(beyond) * 1024 + std::uint32_t(at.fraction * 1024);
        call.output<std::uint32_t>(0)[position] = 1024 - above, call.output<std::uint32_t>(1)[position] = above;
      } else {
        const auto above = float(double(beyond) + at.fraction);
        call.output(0)[position] = 1 - above, call.output(1)[position] = above;
      }
    }
    return nullptr;
  }

 private:
  NeighbourWeightsSpec spec_;
  Coordinates coordinates_;
};

}  // namespace

OperatorPointer make_operator(const Target&, const NeighbourWeightsSpec& spec) {
  return new_operator<NeighbourWeights>(spec);
}

}  // namespace armnn_py
