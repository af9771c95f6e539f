"""TFLite files with subgraphs, in the forms that the converter writes. Each comes with inputs."""

import functools

import numpy as np

from tests.support.tflite_files import Builder

ZERO, ONE = np.int32(0), np.int32(1)


def sample(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def inputs_like(graph, caller, tensors):
    """The caller declares them."""
    declared = [caller.tensors[x] for x in tensors]
    return [graph.input(f"in{n}", x["shape"], x["type"], x["quantization"]) for n, x in enumerate(declared)]


def call(graph, inputs, body):
    """A subgraph that takes these tensors of `graph`. `body(subgraph, *inputs)` gives its outputs."""
    inner = graph.subgraph()
    inner.outputs = body(inner, *inputs_like(inner, graph, inputs))
    return inner.index


def results_like(graph, tensors):
    return [graph.tensor(x["type"], x["quantization"], x["shape"]) for x in map(graph.tensors.__getitem__, tensors)]


def while_(graph, inputs, condition, body):
    inputs = [x if type(x) is int else graph.constant(x) for x in inputs]
    indices = {"cond_subgraph_index": call(graph, inputs, condition), "body_subgraph_index": call(graph, inputs, body)}
    return graph.add("WHILE", *inputs, out=results_like(graph, inputs), **indices)


def if_(graph, condition, inputs, then, otherwise):
    """Its outputs are like its inputs."""
    indices = {"then_subgraph_index": call(graph, inputs, then), "else_subgraph_index": call(graph, inputs, otherwise)}
    return graph.add("IF", condition, *inputs, out=results_like(graph, inputs), **indices)


def compared(graph, operator, left, right):
    return graph.add(operator, left, right, out=graph.tensor("bool"))


def total(graph, x, rank=1):
    return graph.add("SUM", x, list(range(rank)))


def handle(graph, name):
    return graph.add("VAR_HANDLE", out=graph.tensor("resource"), shared_name=name, container="")


def read(graph, name, dtype="float32", quantization=None):
    return graph.add("READ_VARIABLE", handle(graph, name), out=graph.tensor(dtype, quantization))


def assign(graph, name, value):
    graph.add("ASSIGN_VARIABLE", handle(graph, name), value, out=[])


def initialize(*graphs, **values):
    first = graphs[0].subgraph()
    for name, value in values.items():
        assign(first, name, value)
    for graph in graphs:
        graph.add("CALL_ONCE", out=[], init_subgraph_index=first.index)


def with_row(graph, buffer, at, row):
    """A tensor list's SetItem, for items of rank 2."""
    start, stop = (graph.add("RESHAPE", x, [1]) for x in (at, graph.add("ADD", at, ONE)))
    head = graph.add("SLICE", buffer, [0, 0, 0], graph.add("CONCATENATION", start, [-1, -1]))
    tail = graph.add("SLICE", buffer, graph.add("CONCATENATION", stop, [0, 0]), [-1, -1, -1])
    return graph.add("CONCATENATION", head, graph.add("EXPAND_DIMS", row, ZERO), tail)


class Cells:
    """Each takes a step's data and the states, and gives the new states, the hidden one first."""

    def __init__(self, graph, inputs, units):
        self.graph, self.inputs, self.units = graph, inputs, units
        self.add, self.mul = (functools.partial(graph.add, name) for name in ("ADD", "MUL"))
        self.sigmoid, self.tanh = (functools.partial(graph.add, name) for name in ("LOGISTIC", "TANH"))

    def dense(self, x, gates, width, bias=True):
        seed = len(self.graph.nodes)
        weights = sample(gates * self.units, width, seed=seed) / np.float32(width**0.5)
        return self.graph.add("FULLY_CONNECTED", x, weights, sample(gates * self.units, seed=seed) if bias else None)

    def split(self, x, count):
        return self.graph.add("SPLIT", ONE, x, out=[self.graph.tensor() for _ in range(count)], num_splits=count)

    def _lstm(self, sums, c, activation, order=(0, 1, 2, 3)):
        i, f, g, o = map(self.split(sums, 4).__getitem__, order)
        c = self.add(self.mul(self.sigmoid(f), c), self.mul(self.sigmoid(i), activation(g)))
        return [self.mul(self.sigmoid(o), activation(c)), c]

    def _sums(self, x, h, gates):
        sums = self.add(self.dense(x, gates, self.inputs, False), self.dense(h, gates, self.units, False))
        return self.add(sums, sample(gates * self.units))

    def lstm(self, x, h, c):
        return self._lstm(self._sums(x, h, 4), c, self.tanh)

    def relu_lstm(self, x, h, c):
        return self._lstm(self._sums(x, h, 4), c, functools.partial(self.graph.add, "RELU"))

    def joined_lstm(self, x, h, c):
        joined = self.graph.add("CONCATENATION", x, h, axis=1)
        return self._lstm(self.dense(joined, 4, self.inputs + self.units), c, self.tanh, (0, 2, 1, 3))

    def swapped_lstm(self, x, h, c):
        return self.lstm(x, h, c)[::-1]

    def peeping_lstm(self, x, h, c):
        return self._lstm(self.add(self._sums(x, h, 4), self.dense(c, 4, self.units)), c, self.tanh)

    def masked_lstm(self, x, h, c):
        mask = compared(self.graph, "GREATER", self.graph.add("SLICE", x, [0, 0], [-1, 1]), np.float32(0))
        pairs = zip(self.lstm(x, h, c), (h, c))
        return [self.graph.add("SELECT_V2", mask, new, old, out=self.graph.tensor()) for new, old in pairs]

    def _gru(self, x, h, recurrent, mixed=None):
        direct, own = self.split(self.dense(x, 3, self.inputs), 3), self.split(self.dense(h, 3, self.units), 3)
        z, r = (self.sigmoid(self.add(*pair)) for pair in list(zip(direct, own))[:2])
        new = self.tanh(self.add(direct[2], recurrent(r, own[2])))
        return [self.add(self.mul(z, mixed or h), self.mul(self.graph.add("SUB", np.float32(1), z), new))]

    def gru(self, x, h):
        return self._gru(x, h, self.mul)

    def reset_first_gru(self, x, h):
        return self._gru(x, h, lambda r, own: self.dense(self.mul(r, h), 1, self.units))

    def squashed_gru(self, x, h):
        return self._gru(x, h, self.mul, self.tanh(h))

    def plain(self, x, h):
        return [self.tanh(self._sums(x, h, 1))]


def recurrent_loop(cell, steps=5, batch=2, inputs=3, units=4, every_step=True, rounds=None, start=0):
    """Steps of -1 may vary. Without `every_step`, the list holds only the last hidden state."""
    file = Builder()
    x = file.input("x", (steps, batch, inputs))
    states = [sample(batch, units, seed=seed) for seed in range(1 + ("lstm" in cell))]
    length = file.add("GATHER", file.add("SHAPE", x, out=file.tensor("int32"), out_type=2), ZERO)
    limit = length if rounds is None else np.int32(rounds)

    def condition(graph, counter, time, limit, *others):
        tests = (compared(graph, "LESS", each, limit) for each in (counter, time))
        return [graph.add("LOGICAL_AND", *tests)]

    def body(graph, counter, time, limit, x, buffer, *states):
        states = getattr(Cells(graph, inputs, units), cell.replace(" ", "_"))(graph.add("GATHER", x, time), *states)
        buffer = with_row(graph, buffer, time, states[0]) if every_step else graph.add("EXPAND_DIMS", states[0], ZERO)
        return [graph.add("ADD", counter, ONE), graph.add("ADD", time, ONE), limit, x, buffer, *states]

    buffer = sample(steps if every_step else 1, batch, units, seed=5)
    counter, _, _, _, *results = while_(file, [ZERO, np.int32(start), limit, x, buffer, *states], condition, body)
    return file.build(*results, counter), {"x": sample(abs(steps), batch, inputs)}


def doubling():
    """The data decides how often, and the result grows."""
    file = Builder()
    x = file.input("x", (-1,))

    def body(graph, x, seen):
        larger = graph.add("ADD", graph.add("ABS", x), np.float32(0.5))
        return [graph.add("ADD", larger, larger), graph.add("CONCATENATION", seen, x)]

    results = while_(file, [x, x], lambda g, x, seen: [compared(g, "LESS", total(g, x), np.float32(40))], body)
    return file.build(*results), {"x": sample(3)}


def branches_in_a_loop():
    file = Builder()
    x = file.input("x", (4,))

    def body(graph, count, x):
        is_positive = compared(graph, "GREATER", total(graph, x), np.float32(0))
        [y] = if_(
            graph, is_positive, [x], lambda g, x: [g.add("SUB", x, np.float32(1))], lambda g, x: [g.add("EXP", x)]
        )
        return [graph.add("ADD", count, np.int32(2)), y]

    results = while_(file, [ZERO, x], lambda g, count, x: [compared(g, "LESS", count, np.int32(9))], body)
    return file.build(*results), {"x": sample(4)}


def variables_in_a_loop():
    file = Builder()
    x = file.input("x", (4,))
    initialize(file, sum=sample(4, seed=1), rounds=np.int32(2))

    def add_up(graph, x):
        assign(graph, "sum", graph.add("ADD", read(graph, "sum"), x))
        return [x]

    def body(graph, count, x):
        is_positive = compared(graph, "GREATER", total(graph, x), np.float32(0))
        if_(graph, is_positive, [x], add_up, lambda graph, x: [x])
        return [graph.add("ADD", count, ONE), x]

    count, _ = while_(
        file, [ZERO, x], lambda g, count, x: [compared(g, "LESS", count, read(g, "rounds", "int32"))], body
    )
    assign(file, "rounds", file.add("ADD", count, ONE))
    return file.build(read(file, "sum"), count), {"x": abs(sample(4))}


def composite():
    file = Builder()
    x = file.input("x", (-1, 3))
    index = call(file, [x], lambda g, x: [g.add("MUL", x, g.add("LOGISTIC", x))])
    options = {"name": "odml.silu", "decomposition_subgraph_index": index, "version": 1}
    y = file.add("STABLEHLO_COMPOSITE", file.add("STABLEHLO_COMPOSITE", x, **options), **options)
    return file.build(y), {"x": sample(2, 3)}


EXAMPLES = [doubling, branches_in_a_loop, variables_in_a_loop, composite]
EXAMPLES += [functools.partial(recurrent_loop, cell) for cell in ("lstm", "gru", "reset first gru", "masked lstm")]
