#include "c/run/arguments.hpp"

#include <sched.h>

#include <charconv>
#include <thread>

#include "exported/model.hpp"

namespace armnn_py::exported {

const char* const usage = R"(Runs the models that `armnn-py export` writes.

  armnn-run run MODEL.annx [NAME=]FILE.npy... [-o FOLDER]
      Runs it once, and writes 0.npy, 1.npy... in the order of the outputs. One input needs no name.
  armnn-run verify MODEL.annx
      Runs it on the inputs that `export --record` put in the file. Says that it is bit-identical, or names the first
      layer that differs and ends with status 1.
  armnn-run bench MODEL.annx [[NAME=]FILE.npy...] [--seconds S | --runs N]
      Times opening it and running it, by default for 2 seconds. Inputs that are not given are the recorded ones, or
      else zeros.

  --threads N          default: every core that this process may use
  --isa NAME           neon, or on x86 avx512, avx2 or scalar; default: the best that the CPU has
  --max-memory BYTES   default: the machine's memory
  --help, --version
)";

namespace {

int usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::min(CPU_COUNT(&cores), Target::max_threads) : 1;
#else
  return std::clamp(int(std::thread::hardware_concurrency()), 1, Target::max_threads);
#endif
}

template <class Number>
Number number_in(const std::string& option, const std::string& text, Size most) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && *end == 0 && number > 0 && number <= Number(most)) return number;
  throw UsageError(option + " is " + in_quotes(text) + "; expected a number above 0, up to " + std::to_string(most));
}

}  // namespace

Arguments::Arguments(std::span<char* const> words)
    : command(words[0]), isa(available_isas()[0]), threads(usable_cores()), max_memory(installed_memory()) {
  if (command != "run" && command != "verify" && command != "bench") {
    throw UsageError("the command is " + in_quotes(command) + "; expected run, verify or bench");
  }
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string word = words[i];
    const auto value = [&] {
      if (++i == words.size() || !*words[i]) throw UsageError(word + " needs a value");
      return std::string(words[i]);
    };
    if (word == "--threads") {
      threads = number_in<int>(word, value(), Target::max_threads);
    } else if (word == "--isa") {
      isa = isa_named(value());
    } else if (word == "--max-memory") {
      max_memory = number_in<Size>(word, value(), INT64_MAX);
    } else if (command == "run" && (word == "-o" || word == "--output")) {
      folder = value();
    } else if (command == "bench" && word == "--seconds") {
      seconds = number_in<double>(word, value(), 86'400);
    } else if (command == "bench" && word == "--runs") {
      runs = number_in<Size>(word, value(), 100'000'000);
    } else if (word.starts_with('-') || (command == "verify" && !model.empty())) {
      throw UsageError(command + " does not take " + in_quotes(word));
    } else {
      (model.empty() ? model : inputs.emplace_back()) = word;
    }
  }
  if (model.empty()) throw UsageError("the model is missing");
}

}  // namespace armnn_py::exported
