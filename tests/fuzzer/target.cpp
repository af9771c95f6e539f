// Opens any bytes as an exported file, and runs what it can. tools/fuzz-exported builds and starts it.
#include <cstdlib>
#include <cstring>
#include <random>

#include "c/annx.h"
#include "c/open.hpp"
#include "exported/stored_recipe.hpp"
#include "exported/verify.hpp"
#include "runtime/float_mode.hpp"

namespace {

using namespace armnn_py;
using namespace armnn_py::exported;
using Random = std::minstd_rand;

constexpr Size most_bytes = 4 << 20;
constexpr std::chrono::milliseconds time_limit{100};

template <class Body>
void allowing_refusal(Body body) try {
  body();
} catch (const InvalidArgument&) {
} catch (const std::bad_alloc&) {
}

// A block that ends with its last byte, for ASan to guard.
std::shared_ptr<std::byte> guarded_block(Size bytes) {
  void* block = nullptr;
  if (posix_memalign(&block, cache_line, bytes) != 0) throw std::bad_alloc();
  return {static_cast<std::byte*>(block), std::free};
}

// With what passes for small indices, for ordinary floats, or for anything.
void fill(std::byte* data, Size bytes, Random& random) {
  const unsigned kind = random() % 5;
  std::uint64_t words[16];
  for (std::uint64_t& word : words) {
    const std::uint64_t small = random() % 3, noise = std::uint64_t(random()) << 33 ^ random() * 5;
    const std::uint64_t floats = (noise & 0x80ff'ffff'80ff'ffff) | 0x3f00'0000'3f00'0000;
    word = kind == 0 ? 0 : kind == 1 ? small : kind == 2 ? floats : kind == 3 ? noise : ~small;
  }
  for (Size done = 0; done < bytes; done += sizeof words) {
    std::memcpy(data + done, words, std::min<Size>(sizeof words, bytes - done));
  }
}

// In an arena, what an operator touches beyond its extents would go unseen. So each also runs alone, on buffers of
// just the sizes that it declares, whether or not the recipe's are so large.
void run_alone(const Operator& op, Random& random) {
  std::vector<std::shared_ptr<std::byte>> blocks;
  std::vector<std::byte*> inputs, outputs;
  const auto block = [&](Size bytes) {
    require(bytes >= 0 && bytes <= most_bytes / 4, "too large to try");
    fill(blocks.emplace_back(guarded_block(bytes)).get(), bytes, random);
    return blocks.back().get();
  };
  for (const Size bytes : op.input_bytes) inputs.push_back(block(bytes));
  for (const Size bytes : op.output_bytes) outputs.push_back(block(bytes));
  // A recipe may make an output the very memory of an input, unless the operator forbids it.
  if (!inputs.empty() && !outputs.empty() && random() % 3 == 0) {
    const std::size_t i = random() % inputs.size(), j = random() % outputs.size();
    if (op.may_overwrite(i) && op.input_bytes[i] == op.output_bytes[j]) outputs[j] = inputs[i];
  }
  op.run({inputs.data(), outputs.data(), block(op.scratch_bytes)});
}

void run_operators(const Recipe& recipe, const Target& target, Random& random) {
  const Stages stages(recipe);
  const StandardFloatMode mode;
  for (const Stage& stage : stages.list) {
    Sizes sizes(recipe.expressions.size());
    for (const Size variable : stage.variables) sizes[variable] = 1 + random() % 5;
    for (const Size number : stage.expressions) sizes[number] = recipe.expressions[number].evaluate(sizes);
    for (const Stage::Spec& spec : stage.specs) {
      const auto& compute = std::get<Recipe::Compute>(recipe.steps[spec.first_step].action);
      allowing_refusal([&] {
        const OperatorPointer op = operator_kind(compute.operator_name).make(target, compute.spec, sizes);
        run_alone(op->packer ? *packing_each_run(op) : *op, random);
      });
    }
  }
}

void run_through_c(const Constant& file, Random& random) {
  const annx_options options{1, "scalar", most_bytes, time_limit.count()};
  annx_model* model;
  annx_context* context;
  if (annx_open_memory(file.data.get(), file.bytes, &options, &model) != ANNX_OK) return;
  if (annx_new_context(model, &context) != ANNX_OK) std::abort();
  const std::unique_ptr<annx_model, void (*)(annx_model*)> closes(model, annx_close);
  const std::unique_ptr<annx_context, void (*)(annx_context*)> frees(context, annx_free_context);
  std::vector<std::shared_ptr<std::byte>> blocks;
  for (int round = 0; round < 2; ++round) {
    annx_port port;
    for (std::size_t i = 0; annx_get_port(model, ANNX_INPUT, i, &port) == ANNX_OK; ++i) {
      annx_tensor input{port.type, port.rank, {}, nullptr, port.element_bytes};
      for (std::size_t axis = 0; axis < port.rank; ++axis) {
        input.shape[axis] = port.shape[axis] < 0 ? random() % 6 : port.shape[axis];
        input.bytes = product({Size(input.bytes), input.shape[axis]});
      }
      require(input.bytes <= most_bytes, "too large to try");
      fill(blocks.emplace_back(guarded_block(input.bytes)).get(), input.bytes, random);
      input.data = blocks.back().get();
      annx_set_input(context, i, &input);
    }
    annx_run(context);
    annx_tensor output;
    for (std::size_t i = 0; annx_get_output(context, i, &output) == ANNX_OK; ++i) {
      if (output.bytes > 0) std::memcpy(guarded_block(output.bytes).get(), output.data, output.bytes);
    }
  }
}

// libFuzzer's own allocations are not limited.
std::size_t largest_allocation = SIZE_MAX;

void* allocate(std::size_t bytes, std::size_t boundary) {
  void* block = nullptr;
  if (bytes > largest_allocation || posix_memalign(&block, boundary, bytes) != 0) throw std::bad_alloc();
  return block;
}

}  // namespace

// As on a system with little memory. ASan's own would end the process, and not throw.
void* operator new(std::size_t bytes) { return allocate(bytes, 16); }
void* operator new(std::size_t bytes, std::align_val_t boundary) { return allocate(bytes, std::size_t(boundary)); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return std::malloc(bytes); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t) noexcept { std::free(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { std::free(block); }

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t bytes) {
  const Constant file{{std::shared_ptr<void>(), reinterpret_cast<const std::byte*>(data)}, Size(bytes)};
  Random random(
      std::hash<std::string_view>()({reinterpret_cast<const char*>(data), std::min<std::size_t>(bytes, 8192)}));
  largest_allocation = 2 * most_bytes;
  allowing_refusal([&] {
    Contents contents = decode(file);
    const Target target(Isa::scalar, 1 + random() % 3);
    allowing_refusal([&] { run_operators(recipe_in(contents), target, random); });
    if (random() % 2 == 0) return run_through_c(file, random);
    const Model model(std::move(contents), target, most_bytes);
    Context context(model, time_limit);
    verify(model, context);
  });
  largest_allocation = SIZE_MAX;
  return 0;
}
