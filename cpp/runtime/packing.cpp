#include "runtime/packing.hpp"

namespace armnn_py {
namespace {

class PackingEachRun final : public Operator {
 public:
  explicit PackingEachRun(OperatorPointer op) : op_(std::move(op)), packer_(*op_->packer->op) {
    variant = packer_.variant + "+" + op_->variant;
    input_bytes = packer_.input_bytes;
    input_bytes.insert(input_bytes.begin(), op_->input_bytes[0]);
    output_bytes = op_->output_bytes, kept_inputs = op_->kept_inputs & 1;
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

// Once there are many weights they share slabs, which are large enough for huge pages. What is left of one is not
// touched, and so costs nothing.
std::byte* PackedWeights::room_for(Size bytes) {
  constexpr Size unshared_bytes = 512 << 10, least_slab_bytes = 4 << 20, most_slab_bytes = 64 << 20;
  if (bytes > free_bytes_ || slabs_.empty()) {
    const Size total = bytes_ + bytes;
    const Size shared = total < unshared_bytes ? 0 : std::clamp(2 * total, least_slab_bytes, most_slab_bytes);
    free_bytes_ = slabs_.emplace_back(round_up(std::max(bytes, shared), cache_line)).size();
  }
  return slabs_.back().data() + slabs_.back().size() - free_bytes_;
}

const std::byte* PackedWeights::pack(const Operator::Packer& packer, const std::vector<std::byte*>& sources) {
  const std::lock_guard lock(mutex_);
  std::vector<Entry>& forms = entries_[sources];
  const auto found = std::ranges::find(forms, packer.layout, &Entry::layout);
  if (found != forms.end()) return found->data;

  const Size bytes = packer.op->output_bytes[0];
  limit_->check_room("a packed constant", bytes);
  std::byte* const output = room_for(bytes);
  if (const Failure failure = packer.op->run({sources.data(), &output, nullptr})) throw InvalidArgument(failure);
  forms.push_back({packer.layout, output});
  free_bytes_ -= round_up(bytes, cache_line);
  limit_->held += bytes, bytes_ += bytes;
  return output;
}

OperatorPointer packing_each_run(OperatorPointer op) { return new_operator<PackingEachRun>(std::move(op)); }

}  // namespace armnn_py
