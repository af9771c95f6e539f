import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from armnn_py import InvalidArgumentError
from armnn_py.tensor.conditions import Condition, broadcast, either, noting, require
from armnn_py.tensor.dimensions import (
    Substitution,
    Unsettled,
    equal,
    floor_divide,
    is_known,
    is_size,
    known_divisor,
    maximum,
    maybe,
    minimum,
    named,
    shapes_differ,
    surely,
    unknown,
)

N, M = named("n"), named("m")


def test_arithmetic_simplifies():
    assert (N + 2) * 3 - 6 == 3 * N
    assert (2 * N + 1) * M * 2 // (2 * M) == 2 * N + 1
    assert (2 * N + 5) // 2 == N + 2
    assert (4 * N + 3) % 2 == 1
    assert is_known(N - N, N * 0)
    assert known_divisor(12 * N * M + 8) == 4
    assert str(2 * N - 1) == "2*n-1"


def test_a_comparison_is_a_bool_only_when_certain():
    assert (N + 1 > 0, N < 0, equal(N, N + 1)) == (True, False, False)
    for condition in (N < M, equal(N, 3)):
        assert maybe(condition)
        assert not surely(condition)
        with pytest.raises(Unsettled):
            bool(condition)
    assert named("n") == N
    assert len({unknown(), unknown(), N, named("n")}) == 3
    assert not shapes_differ((N, 3), (2, 3))
    assert shapes_differ((N, 3), (2, 4))
    assert shapes_differ((N,), (N, 1))


def test_a_size_is_sure_not_to_be_negative():
    assert all(map(is_size, [0, N * M + 1, (N + 1) // 2, 8 // N, named("batch-size")]))
    assert not any(map(is_size, [-1, N - 1, N - M, (N - 3) // 2 * M + 1, -8 // N]))


def test_a_check_that_is_not_settled_is_noted_with_its_message():
    noted = []
    with noting(lambda holds, message: noted.append(Condition.of(holds, "layer", message))):
        require(N >= 0, lambda: "never")
        require(N < M, lambda: f"{(N, 2)} is not below {M}")
    assert noted == [Condition(N < M, "layer", ["(", ", 2) is not below ", ""], [N, M])]
    assert (either(N, 3), either(N, M + 1), either(M, N)) == (3, M + 1, either(N, M))


def test_broadcasting():
    assert broadcast((N, 1, 3), (M, 1), ()) == (N, M, 3)
    assert broadcast((N,), (5,)) == (5,)
    assert broadcast((0,), (1,)) == (0,)
    assert broadcast((N,), (M,))[0] not in (N, M)
    with pytest.raises(InvalidArgumentError, match="do not broadcast"):
        broadcast((N, 2), (3,))


OPERATIONS = st.sampled_from(
    [operator.add, operator.sub, operator.mul, floor_divide, minimum, maximum, operator.lt, equal]
)


@given(
    st.lists(st.tuples(OPERATIONS, st.sampled_from(["n", "m", -2, 1, 2, 3, 4]), st.booleans()), max_size=4), st.data()
)
def test_an_expression_has_the_value_that_integers_give(steps, data):
    values = {name: data.draw(st.integers(1, 50)) for name in "nm"}
    symbolic, number = N, values["n"]
    for operation, operand, swap in steps:
        order = -1 if swap and number else 1
        symbolic = operation(*(symbolic, named(operand) if operand in values else operand)[::order])
        number = operation(*(number, values.get(operand, operand))[::order])
    assert Substitution(lambda size: values[str(size)])(symbolic) == number
