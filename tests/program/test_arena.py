import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from armnn_py.program import ProgramBuilder, specs
from armnn_py.program.arenas import ArenaPool, new_arena
from armnn_py.system.target import make_target
from armnn_py.tensor import TensorInfo


def run_lifetimes(moves):
    """Each move fills a new temporary of so many bytes, after the last reading of an earlier one.

    Returns where each lay and the scratch size, once every temporary has been found as it was written.
    """
    builder, live, seen, addresses = ProgramBuilder(make_target(None, 1)), [], [], {}

    def read(slot, number):
        builder.add_python(lambda inputs, _: seen.append((inputs[0] == number).all()), [slot], [])

    def write(slot, number):
        def fill(_, outputs):
            outputs[0].fill(number)
            addresses[number] = outputs[0].ctypes.data

        builder.add_python(fill, [], [slot])

    for number, (size, released) in enumerate(moves):
        if released is not None and live:
            read(*live.pop(released % len(live)))
        live.append((builder.temporary(TensorInfo([size], "uint8")), number))
        write(*live[-1])
    for block in live:
        read(*block)
    program = builder.finish()
    program.run([], [], new_arena(program.native.measure([])[1]))
    assert seen == [True] * len(moves)
    return list(addresses.values()), program.native.measure([])[1]


@given(st.lists(st.tuples(st.integers(0, 700), st.none() | st.integers(0, 20)), max_size=30))
def test_live_temporaries_never_overlap(moves):
    assert all(address % 64 == 0 for address in run_lifetimes(moves)[0])


def test_the_smallest_gap_is_taken_and_gaps_join():
    moves = [(640, None), (64, None), (128, None), (64, None), (0, 0), (100, 1), (600, None)]
    large, _, small, _, second_small, second_large = run_lifetimes(moves)[0]
    assert (second_small, second_large) == (small, large)
    _, joined_size = run_lifetimes([(128, None), (128, None), (128, None), (0, 0), (0, 1), (384, 0)])
    assert joined_size == 384 + 63


def test_an_output_takes_over_an_input_that_dies():
    def scratch_size(in_place):
        builder, info = ProgramBuilder(make_target(None, 1)), TensorInfo([1024], "uint8")
        slots = [builder.input(info), builder.temporary(info), builder.temporary(info), builder.output(info)]
        unchanged = builder.constant(np.arange(256).astype(np.uint8))
        for source, target in itertools.pairwise(slots):
            builder.add(specs.LookUpSpec(count=1024), [source, unchanged], [target], in_place)
        program, x, y = builder.finish(), np.arange(1024).astype(np.uint8), np.zeros(1024, np.uint8)
        program.run([x], [y], new_arena(program.native.measure([])[1]))
        assert (x == y).all()
        return program.native.measure([])[1]

    assert scratch_size(in_place=0) - scratch_size(in_place=1) == 1024


def test_a_pool_lends_an_arena_to_one_caller_at_a_time():
    pool = ArenaPool()
    first = pool.borrow(100)
    pool.give_back(first)
    assert pool.borrow(50) is first
    assert pool.borrow(50) is not first
    pool.give_back(first)
    assert len(pool.borrow(200)) == 200
