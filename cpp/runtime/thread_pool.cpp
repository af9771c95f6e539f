#include "runtime/thread_pool.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include "runtime/float_mode.hpp"

namespace armnn_py {
namespace {

// Long enough to bridge the serial steps between two parallel ones, and the Python between two runs.
constexpr std::chrono::microseconds spin_time{500};

// What two threads write lies this far apart: some Arm cores have such lines, and x86 fetches its own in pairs.
constexpr std::size_t apart_bytes = 128;

// Yields now and then, in case there are more threads than cores.
void relax(unsigned spins) {
  if (spins % 256 == 0) return std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");  // `yield` does nothing on most cores
#endif
}

class Pool {
 public:
  // False if another job is running.
  bool try_run(int threads, Size tasks, TaskFunction function, const void* context) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    start_workers(threads);
    function_ = function;
    context_ = context;
    // Each worker starts on its own stretch, which is likely in its cache from the step before.
    for (int worker = 0; worker < threads; ++worker) {
      shares_[worker].next.store(tasks * worker / threads, std::memory_order_relaxed);
      shares_[worker].end = tasks * (worker + 1) / threads;
    }
    state_.store({++jobs_, std::uint16_t(threads), 0});
    if (sleepers_.load() > 0) {
      const std::lock_guard lock(mutex_);
      wake_.notify_all();
    }
    work(0, threads);
    // A worker that has not joined by now is not waited for.
    State state = state_.load();
    while (!state_.compare_exchange_weak(state, {state.job, 0, state.active})) {
    }
    for (unsigned spins = 1; state_.load().active > 0; ++spins) relax(spins);
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  struct alignas(8) State {
    std::uint32_t job;
    std::uint16_t threads;  // workers below this number may join; 0 closes the job
    std::uint16_t active;

    bool invites(int worker, std::uint32_t last_job) const { return job != last_job && worker < threads; }
  };

  struct alignas(apart_bytes) Share {
    std::atomic<Size> next;
    Size end;
  };

  void start_workers(int threads) {
    try {
      for (; started_ < threads; ++started_) std::thread(&Pool::serve, this, started_).detach();
    } catch (const std::system_error&) {
      // The system has no more threads to give; those that exist take over the others' shares.
    }
  }

  void work(int worker, int threads) {
    for (int turn = 0; turn < threads; ++turn) {
      Share& share = shares_[(worker + turn) % threads];
      for (Size task; (task = share.next.fetch_add(1, std::memory_order_relaxed)) < share.end;) {
        function_(context_, task, worker);
      }
    }
  }

  State await_job(int worker, std::uint32_t last_job) {
    State state;
    const auto invited = [&] { return (state = state_.load()).invites(worker, last_job); };
    const auto deadline = std::chrono::steady_clock::now() + spin_time;
    for (unsigned spins = 1; !invited(); ++spins) {
      relax(spins);
      if (spins % 64 == 0 && std::chrono::steady_clock::now() > deadline) {
        std::unique_lock lock(mutex_);
        ++sleepers_;
        // Waking up too late for a job still returns to spinning, since more are likely to follow.
        const std::uint32_t seen = state.job;
        wake_.wait(lock, [&] { return invited() || state.job != seen; });
        --sleepers_;
        break;
      }
    }
    return state;
  }

  void serve(int worker) {
    const StandardFloatMode mode;
    for (std::uint32_t last_job = 0;;) {
      State state = await_job(worker, last_job);
      if (!state.invites(worker, last_job)) continue;
      if (!state_.compare_exchange_strong(state, {state.job, state.threads, std::uint16_t(state.active + 1)})) continue;
      last_job = state.job;
      work(worker, state.threads);
      while (!state_.compare_exchange_weak(state, {state.job, state.threads, std::uint16_t(state.active - 1)})) {
      }
    }
  }

  alignas(apart_bytes) std::atomic<State> state_{};
  TaskFunction function_ = nullptr;
  const void* context_ = nullptr;
  Share shares_[Target::max_threads];

  std::atomic<bool> busy_ = false;
  std::uint32_t jobs_ = 0;
  int started_ = 1;  // the caller is worker 0

  alignas(apart_bytes) std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
};

// Never destroyed, so that exit waits for no thread. A forked child has none of the threads, and starts afresh.
Pool* pool = [] {
  pthread_atfork(nullptr, nullptr, [] { new (pool) Pool; });
  return new Pool;
}();

}  // namespace

void run_tasks(int threads, Size tasks, TaskFunction function, const void* context) {
  if (threads > 1 && tasks > 1 && pool->try_run(int(std::min<Size>(threads, tasks)), tasks, function, context)) return;
  for (Size task = 0; task < tasks; ++task) function(context, task, 0);
}

}  // namespace armnn_py
