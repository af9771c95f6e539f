// The command armnn-run.
#include <cstdio>
#include <cstring>

#include "c/open.hpp"
#include "c/run/arguments.hpp"
#include "c/run/npy.hpp"
#include "exported/verify.hpp"

namespace armnn_py::exported {
namespace {

using Inputs = std::vector<OwnedTensor>;  // in the model's order; one that is not given has no type

constexpr std::size_t fewest_runs = 5;

// Names come from the file, and must not steer the terminal.
void say(std::string line, std::FILE* stream = stdout) {
  std::ranges::replace_if(line, [](unsigned char x) { return x < ' ' || x == 0x7f; }, '?');
  std::fprintf(stream, "%s\n", line.c_str());
}

template <class Work>
double milliseconds_for(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// The input that an argument is for, and its file. Both may hold "=", so the longest name that fits is taken.
std::pair<std::size_t, std::string> split_argument(const std::string& argument, const std::vector<Port>& ports) {
  const Port* found = nullptr;
  std::string names;
  for (const Port& port : ports) {
    if (argument.starts_with(port.name + "=") && (!found || port.name.size() > found->name.size())) found = &port;
    names.append(names.empty() ? "" : ", ").append(in_quotes(port.name));
  }
  if (found) return {found - ports.data(), argument.substr(found->name.size() + 1)};
  if (ports.size() == 1 && (argument.find('=') == argument.npos || std::filesystem::exists(argument)))
    return {0, argument};
  throw InvalidArgument(in_quotes(argument) + " is not NAME=FILE for an input; the model's inputs are " +
                        (names.empty() ? "none" : names));
}

Inputs read_inputs(const Arguments& arguments, const Model& model) {
  const std::vector<Port>& ports = model.interface.inputs;
  Inputs inputs(ports.size());
  for (const std::string& argument : arguments.inputs) {
    const auto [index, path] = split_argument(argument, ports);
    if (inputs[index].tensor.type) throw InvalidArgument("input " + in_quotes(ports[index].name) + " is given twice");
    for (std::size_t i = 0; !arguments.folder.empty() && i < model.interface.outputs.size(); ++i) {
      std::error_code missing;
      if (std::filesystem::equivalent(path, arguments.folder + "/" + std::to_string(i) + ".npy", missing))
        throw InvalidArgument("an output would replace " + path + ", which this command reads");
    }
    inputs[index] = read_npy(path, *ports[index].type);
  }
  return inputs;
}

OwnedTensor zeros_for(const Port& port, const MemoryLimit& limit) {
  if (std::ranges::count(port.shape, -1) > 0) {
    throw InvalidArgument("input " + in_quotes(port.name) + " has an open size; give a file, or export with --record");
  }
  const Size bytes = bytes_for(*port.type, port.shape);
  limit.check_room("an input", bytes);
  Memory memory(bytes);
  std::memset(memory.data(), 0, bytes);
  return {{port.type, port.shape, {memory.data(), std::size_t(bytes)}}, std::move(memory)};
}

void set_inputs(Context& context, const Inputs& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].tensor.type) context.set_input(i, inputs[i].tensor);
  }
}

void run(const Arguments& arguments, const Model& model, Context& context) {
  const Inputs inputs = read_inputs(arguments, model);
  set_inputs(context, inputs);
  context.run();
  std::vector<Tensor> outputs;
  for (Size i = 0; i < std::ssize(model.interface.outputs); ++i) outputs.push_back(context.output(i));
  if (!arguments.folder.empty()) write_npy_files(arguments.folder, outputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto& [type, shape, bytes] = outputs[i];
    say(std::to_string(i) + "  " + model.interface.outputs[i].name + "  " + type->name + " " + shape_text(shape));
  }
}

void bench(const Arguments& arguments, const Model& model, Context& context, double opening_ms) {
  Inputs inputs = read_inputs(arguments, model);
  const bool has_recording = !model.file.description["recording"].is_null();
  const std::vector<Tensor> recorded = has_recording ? recorded_inputs(model.file) : std::vector<Tensor>();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = model.interface.inputs[i];
    const char* const source = inputs[i].tensor.type ? "given" : i < recorded.size() ? "recorded" : "zeros";
    if (!inputs[i].tensor.type)
      inputs[i] = i < recorded.size() ? OwnedTensor{recorded[i], {}} : zeros_for(port, model.program.limit());
    say("Input " + port.name + " " + shape_text(inputs[i].tensor.shape) + ": " + source);
  }
  set_inputs(context, inputs);
  const auto run_once = [&] { context.reset_state(), context.run(); };
  const double first_ms = milliseconds_for(run_once);
  std::vector<double> times;
  for (double total = 0; arguments.runs ? std::ssize(times) < *arguments.runs
                                        : total < 1000 * arguments.seconds || times.size() < fewest_runs;) {
    total += times.emplace_back(milliseconds_for(run_once));
  }
  std::ranges::sort(times);
  std::printf("%zu runs on %s with %d thread(s).\n", times.size(), name_of(model.target.isa), model.target.threads);
  const auto percentile = [&](std::size_t percent) { return times[(times.size() - 1) * percent / 100]; };
  for (const auto& [stage, time] : {std::pair{"Open", opening_ms},
                                    {"First run", first_ms},
                                    {"Run, min", percentile(0)},
                                    {"Run, median", percentile(50)},
                                    {"Run, p90", percentile(90)},
                                    {"Run, max", percentile(100)}}) {
    std::printf("%-12s %12.3f ms\n", stage, time);
  }
}

int dispatch(const Arguments& arguments) {
  std::optional<Model> model;
  const double opening_ms = milliseconds_for([&] {
    const Constant file = bytes_of_file(arguments.model);
    const Target target(arguments.isa, arguments.threads);
    in_layer(arguments.model, [&] { model.emplace(decode(file), target, arguments.max_memory); });
  });
  Context context(*model);
  if (arguments.command == "verify") {
    const Verdict verdict = verify(*model, context);
    say(verdict.message);
    return verdict.passed ? 0 : 1;
  }
  arguments.command == "run" ? run(arguments, *model, context) : bench(arguments, *model, context, opening_ms);
  return 0;
}

int fail(const std::string& message, int status = 1) {
  say("armnn-run: " + message, stderr);
  return status;
}

int main(std::span<char* const> words) try {
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  if (words.empty() || has("--help") || has("-h")) return std::fputs(usage, stdout) < 0;
  if (has("--version")) return std::printf("armnn-run %s\n", release()) < 0;
  return dispatch(Arguments(words));
} catch (const UsageError& error) {
  return fail(error.what() + std::string("; see `armnn-run --help`"), 2);
} catch (const InvalidArgument& error) {
  return fail(error.layer + (error.layer.empty() ? "" : ": ") + error.what());
} catch (const std::bad_alloc&) {
  return fail("the system has too little memory free");
} catch (const std::exception& error) {
  return fail(error.what());
}

}  // namespace
}  // namespace armnn_py::exported

int main(int count, char** words) { return armnn_py::exported::main({words + 1, words + count}); }
