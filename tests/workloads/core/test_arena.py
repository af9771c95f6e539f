from hypothesis import given
from hypothesis import strategies as st

from armnn_py.workloads.core.arena import ALIGNMENT, ArenaLayout, ArenaPool


@given(st.lists(st.tuples(st.integers(0, 700), st.none() | st.integers(0, 20)), max_size=30))
def test_live_blocks_never_overlap_and_all_memory_comes_back(moves):
    arena, live = ArenaLayout(), []
    for size, released in moves:
        if released is not None and live:
            arena.release(*live.pop(released % len(live)))
        before, start = arena.nbytes, arena.take(size)
        assert start % ALIGNMENT == 0
        assert start + size <= arena.nbytes < before + size + ALIGNMENT
        assert all(max(start, other) >= min(start + size, other + length) for other, length in live)
        live.append((start, size))
    for block in live:
        arena.release(*block)
    whole = arena.nbytes
    assert (arena.take(whole), arena.nbytes) == (0, whole)


def test_the_smallest_gap_is_taken():
    arena = ArenaLayout()
    large, _, small, _ = (arena.take(size) for size in (640, 64, 128, 64))
    arena.release(large, 640)
    arena.release(small, 128)
    assert (arena.take(100), arena.take(600)) == (small, large)


def test_a_pool_lends_an_arena_to_one_caller_at_a_time():
    pool = ArenaPool()
    first = pool.borrow(100)
    pool.give_back(first)
    assert pool.borrow(50) is first
    assert pool.borrow(50) is not first
    pool.give_back(first)
    assert len(pool.borrow(200)) == 200
