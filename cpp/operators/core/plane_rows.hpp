// Shares out the rows of many planes among threads, so that neither few planes nor few rows leave one idle.
#pragma once

#include "runtime/checks.hpp"
#include "runtime/thread_pool.hpp"

namespace armnn_py {

// Calls body(plane, first_row, end_row, worker) for stretches that cover every row once. A task has `task_rows` rows.
template <class Body>
void parallel_for_rows(int threads, Size planes, Size height, Size task_rows, const Body& body) {
  parallel_for(threads, ceil_div(planes * height, task_rows), [&](Size task, int worker) {
    const Size first = task * task_rows, end = std::min(planes * height, first + task_rows);
    for (Size plane = first / height; plane * height < end; ++plane) {
      body(plane, std::max<Size>(first - plane * height, 0), std::min(end - plane * height, height), worker);
    }
  });
}

}  // namespace armnn_py
