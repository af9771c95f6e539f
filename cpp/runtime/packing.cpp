#include "runtime/packing.hpp"

namespace armnn_py {
namespace {

class PackingEachRun final : public Operator {
 public:
  explicit PackingEachRun(OperatorPointer op) : op_(std::move(op)), packer_(*op_->packer->op) {
    variant = packer_.variant + "+" + op_->variant;
    input_bytes = packer_.input_bytes;
    input_bytes.insert(input_bytes.begin(), op_->input_bytes[0]);
    output_bytes = op_->output_bytes;
    packed_ = reserve<std::byte>(packer_.output_bytes[0]);
    scratch_ = reserve<std::byte>(op_->scratch_bytes);
  }

  Failure run(const Call& call) const override {
    std::byte* const inputs[] = {call.inputs[0], packed_.of(call)};
    if (const Failure failure = packer_.run({call.inputs + 1, inputs + 1, nullptr})) return failure;
    return op_->run({inputs, call.outputs, scratch_.of(call)});
  }

 private:
  OperatorPointer op_;
  const Operator& packer_;
  Scratch<std::byte> packed_, scratch_;
};

}  // namespace

Constant PackedWeights::pack(const Operator::Packer& packer, const std::vector<Constant>& sources) {
  const Size bytes = packer.op->output_bytes[0];
  Key key{packer.layout, {}};
  std::vector<std::byte*> inputs;
  for (const Constant& source : sources) {
    key.second.push_back(std::uintptr_t(source.data.get()));
    inputs.push_back(const_cast<std::byte*>(source.data.get()));
  }
  if (auto packed = entries_[key].lock()) return {std::move(packed), bytes};

  // The sources live as long as the result, so that their addresses name nothing else meanwhile.
  const auto owner =
      std::make_shared<std::pair<std::shared_ptr<std::byte>, std::vector<Constant>>>(allocate_(bytes), sources);
  std::byte* const output = owner->first.get();
  if (const Failure failure = packer.op->run({inputs.data(), &output, nullptr})) throw InvalidArgument(failure);
  const Constant packed{{owner, output}, bytes};
  entries_[key] = packed.data;
  return packed;
}

void PackedWeights::forget_unused() {
  std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
}

OperatorPointer packing_each_run(OperatorPointer op) { return std::make_shared<PackingEachRun>(std::move(op)); }

}  // namespace armnn_py
