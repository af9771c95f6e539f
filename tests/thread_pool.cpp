// Several callers fight over the pool, with workers that spin, sleep and wake. tools/check-pool runs this under TSan.
// All that the tasks touch is plain memory, so only the pool's own ordering keeps them from racing.
#include "runtime/thread_pool.hpp"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

using armnn_py::Size;

namespace {

constexpr int callers = 4, jobs = 5000;

// Returns how many tasks the pool's own threads ran.
Size call(unsigned seed) {
  std::minstd_rand random(seed);
  Size helped = 0;
  for (int job = 0; job < jobs; ++job) {
    const int threads = 1 + random() % 6;
    const Size tasks = random() % 40;
    std::vector<int> results(tasks, job);
    std::vector<Size> tasks_by_worker(threads);
    armnn_py::parallel_for(threads, tasks, [&](Size task, int worker) {
      ++results[task];
      ++tasks_by_worker.at(worker);
      if (task == 0 && job % 8 == 0) std::this_thread::sleep_for(std::chrono::microseconds(20));
    });
    if (results != std::vector<int>(tasks, job + 1)) std::abort();
    helped += std::accumulate(tasks_by_worker.begin() + 1, tasks_by_worker.end(), Size{0});
    if (job % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return helped;
}

}  // namespace

int main() {
  std::vector<Size> helped(1 + callers);
  helped[0] = call(1);
  {
    std::vector<std::jthread> threads;
    for (int caller = 1; caller <= callers; ++caller) {
      threads.emplace_back([&, caller] { helped[caller] = call(1 + caller); });
    }
  }
  const Size total = std::accumulate(helped.begin(), helped.end(), Size{0});
  std::printf("%d jobs; the pool's threads ran %lld of their tasks\n", (1 + callers) * jobs, (long long)total);
  return total > 0 ? 0 : 1;
}
