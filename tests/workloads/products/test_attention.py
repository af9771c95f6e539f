"""The options of the attention workload, against its reference, and its promises about bits."""

import random

import numpy as np
import pytest

from armnn_py.testing import sample
from armnn_py.testing.checks import run_case
from armnn_py.workloads.products.attention import AttentionDescriptor
from tests.support.bits import check

LOWEST = np.finfo(np.float32).min


def attention(**fields):
    orders = (0, 1, 2, 3), (0, 1, 3, 2), (0, 1, 2, 3)
    return AttentionDescriptor(scale=0.3, input_orders=orders, output_order=orders[0], **fields)


def causal(queries, keys, window=10**6):
    ends = np.arange(keys - queries, keys) + 1
    return np.stack([ends - window, ends], -1)


@pytest.mark.parametrize("seed", range(40))
def test_options_and_sizes(seed):
    pick = random.Random(seed).choice
    groups, queries, keys = pick([1, 2, 3, 7]), pick([1, 1, 2, 5, 53]), pick([1, 7, 16, 33, 70, 130])
    depth, features, dtype = pick([1, 8, 20, 64]), pick([3, 16, 37, 80]), pick(["float32", "float32", "float16"])
    spare, has_bounds, has_sinks = pick([0, 9]), pick([False, True]), pick([False, True])
    inputs = [sample(2, 2 * groups, queries, depth, dtype=dtype)]
    inputs += [sample(2, 2, keys + spare, size, seed=seed, dtype=dtype) for seed, size in enumerate((depth, features))]
    for cache in inputs[1:]:
        cache[:, :, keys:] = np.nan
    if shape := pick([None, (2, 1, queries, keys), (2 * groups, 1, keys), (queries, 1)]):
        inputs.append(
            np.where(sample(*shape, seed=2) > 0.3, pick([-np.inf, LOWEST]), sample(*shape)).astype(np.float32)
        )
    inputs += [causal(queries, keys, pick([4, 10**6]))] * has_bounds + [sample(2 * groups, 1, 1)] * has_sinks
    fields = {"has_bounds": has_bounds, "has_sinks": has_sinks, "cap": pick([0, 0, 1.5]), "zero_if_masked": True}
    check(attention(groups=groups, keys=keys, **fields), *inputs)


@pytest.mark.parametrize("hidden", [-np.inf, LOWEST, -1e30])
def test_a_query_has_the_same_bits_alone_in_a_prompt_and_beside_padding(hidden):
    query, key, value = sample(1, 4, 90, 24), sample(1, 2, 90, 24, seed=1), sample(1, 2, 90, 40, seed=2)
    [whole] = check(attention(groups=2, has_bounds=True), query, key, value, causal(90, 90))
    mask = np.triu(np.full((90, 90), hidden, np.float32), 1)
    np.testing.assert_array_equal(check(attention(groups=2), query, key, value, mask)[0], whole)
    for token in (0, 31, 32, 77):
        own, seen = query[:, :, token, None].copy(), [x[:, :, : token + 1].copy() for x in (key, value)]
        np.testing.assert_array_equal(check(attention(groups=2), own, *seen)[0][:, :, 0], whole[:, :, token])
        padded = [np.pad(x, [(0, 0), (0, 0), (13, 5), (0, 0)], constant_values=3) for x in seen]
        mask = np.pad(np.zeros((1, token + 1), np.float32), [(0, 0), (13, 5)], constant_values=hidden)
        np.testing.assert_array_equal(check(attention(groups=2), own, *padded, mask)[0][:, :, 0], whole[:, :, token])


@pytest.mark.parametrize("tokens", [3, 60])
def test_a_later_token_that_is_not_finite_leaves_the_earlier_alone(tokens):
    params, bounds = attention(has_bounds=True), causal(tokens, tokens)
    query, key, value = (sample(1, 1, tokens, 8, seed=seed) for seed in range(3))
    [clean] = run_case("CpuAcc", params, query, key, value, bounds)
    key[..., -1, 0], value[..., -1, :2] = np.nan, [np.inf, np.nan]
    [y] = check(params, query, key, value, bounds)
    np.testing.assert_array_equal(y[:, :, :-1], clean[:, :, :-1])
    assert np.isnan(y[:, :, -1]).all()


def test_a_query_whose_keys_all_have_the_lowest_float_attends_to_them_alike():
    query, key, value = (sample(1, 1, 5, 8, seed=seed) for seed in range(3))
    [y] = run_case("CpuAcc", attention(), query, key, value, np.full((5, 5), LOWEST))
    np.testing.assert_allclose(y, np.broadcast_to(value.mean(2, keepdims=True), y.shape), atol=1e-6)
