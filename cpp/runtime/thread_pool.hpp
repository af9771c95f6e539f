// One pool of threads for the process. They start on first use, spin briefly after a job and then sleep.
#pragma once

#include <algorithm>

#include "runtime/isa.hpp"
#include "simd/types.hpp"

namespace armnn_py {

using TaskFunction = void (*)(const void* context, Size task, int worker);

// Runs on the calling thread alone if the pool is busy.
void run_tasks(int threads, Size tasks, TaskFunction function, const void* context);

// Calls body(task, worker) once for each task. `worker` is below `threads`, and names the scratch that it may use.
// Which worker takes a task varies, so no result may depend on it. One thread takes them in order.
template <class Body>
void parallel_for(int threads, Size tasks, const Body& body) {
  // Only this calls the body, so that it is compiled once.
  const TaskFunction call = [](const void* context, Size task, int worker) {
    (*static_cast<const Body*>(context))(task, worker);
  };
  run_tasks(threads, tasks, call, &body);
}

// A job of about `cycles` gets the threads that can each have some microseconds of it: less costs more to hand over.
inline int threads_for(const Target& target, double cycles) {
  return int(std::clamp(cycles / 12'000, 1.0, double(target.threads)));
}

// A product small enough for this to matter runs at half the peak rate, and pays for each element it reads or writes.
inline int threads_for_product(const Target& target, double cycles_at_peak, double elements) {
  return threads_for(target, 2 * cycles_at_peak + elements);
}

}  // namespace armnn_py
