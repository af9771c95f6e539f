"""Feeds a language model its tokens a few at a time."""

import copy
import numbers
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from armnn_py.errors import ArmnnError, InvalidArgumentError, TooLargeError, UnsupportedError, with_context
from armnn_py.model.decoding.cache import Cache
from armnn_py.model.decoding.conventions import ENCODED, ENCODER_MASK, LOGITS, TOKEN_AXIS, Conventions
from armnn_py.model.decoding.preparation import options
from armnn_py.model.decoding.sampling import Sampler
from armnn_py.model.model import Model
from armnn_py.planning.names import check_names
from armnn_py.planning.runner import conform_input
from armnn_py.system.tracing import untraced
from armnn_py.tensor import Array
from armnn_py.tensor.conform import conform
from armnn_py.tensor.dimensions import is_known

# A longer prompt goes through the model in parts, which bounds the memory of a run.
_MOST_AT_ONCE = 256


class Decoder:
    """Runs a language model with a key-value cache, and provides its mask and positions: see docs/language-models.md.

    `other_inputs`, such as `encoder_hidden_states`, stay fixed. Decoders may share a model, each on its own thread.
    """

    @untraced
    def __init__(self, model: Model, /, **other_inputs: ArrayLike) -> None:
        if not isinstance(model, Model):
            raise InvalidArgumentError(f"the model is a {type(model).__name__}; expected what load returns")
        self._model, signature, budget = model, model.compiled.signature, model.compiled.planner.budget
        self._names = names = Conventions.of(signature)
        self._fixed = _fixed_inputs(model, names, other_inputs)
        self._cache, self._encoded = (Cache(signature, own, budget) for own in (names.caches, names.encoder_caches))
        self._length = self._batch = 0

    @property
    def length(self) -> int:
        """How many tokens the cache holds, for each sequence of the batch."""
        return self._length

    @untraced
    def feed(self, ids: ArrayLike) -> Array:
        """Adds tokens of shape (batch, new tokens). Returns the float32 logits of the last, as (batch, vocabulary).

        If it fails, the cache is as it was.
        """
        tokens, start = self._checked(ids), self._length
        end = start + tokens.shape[1]
        if start == 0:
            self._batch = len(tokens)
            for cache in (self._cache, self._encoded):
                cache.clear(self._batch)
        position = start
        try:
            self._try_last_position(tokens, start, end)
            while position < end:
                part = tokens[:, position - start :][:, : self._most_from(position)]
                logits, position = self._step(part, position, end), position + part.shape[1]
        except ArmnnError as error:
            raise self._explained(error, start, end) from None
        self._length = end
        return np.array(logits[:, -1] if logits.ndim == 3 else logits, np.float32)

    def truncate(self, length: int) -> None:
        """Forgets all but the first `length` tokens."""
        if not (isinstance(length, numbers.Integral) and 0 <= length <= self._length):
            raise InvalidArgumentError(f"length is {length!r}; expected a whole number from 0 to {self._length}")
        self._length = int(length)

    def __copy__(self) -> "Decoder":
        return self.copy()

    @untraced
    def copy(self) -> "Decoder":
        """A decoder that goes on from the same tokens, with a cache of its own."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._cache, twin._encoded = copy.copy(self._cache), copy.copy(self._encoded)
        twin._cache.arrays = {name: array.copy() for name, array in self._cache.holding(self._length).items()}
        return twin

    @untraced
    def generate(
        self,
        ids: ArrayLike,
        max_tokens: int = 64,
        temperature: float = 0.0,
        top_p: float = 1.0,
        seed: int = 0,
        stop: Iterable[int] = (),
    ) -> Iterator[int]:
        """Feeds one sequence, and yields the tokens that follow. One of `stop` ends them, and is not yielded.

        A temperature of 0 takes the best token. Each token is fed when the next is asked for.
        """
        tokens, sampler = self._checked(ids), Sampler(temperature, top_p, seed)
        if len(tokens) != 1:
            raise InvalidArgumentError(f"ids has shape {tokens.shape}; generate takes one sequence, and feed a batch")
        if not (isinstance(max_tokens, numbers.Integral) and max_tokens >= 0):
            raise InvalidArgumentError(f"max_tokens is {max_tokens!r}; expected a whole number of 0 or more")
        ends = list(stop) if isinstance(stop, Iterable) else [None]
        if not all(isinstance(x, numbers.Integral) for x in ends):
            raise InvalidArgumentError(f"stop is {stop!r}; expected a list of tokens")

        def drawn(fed: Any) -> Iterator[int]:
            for _ in range(max_tokens):
                if (token := sampler.draw(self.feed(fed)[0], self._length)) in ends:
                    return
                yield token
                fed = [[token]]

        return drawn(tokens)

    def _checked(self, ids: ArrayLike) -> Array:
        try:
            tokens = conform(ids, self._model.inputs[self._names.ids].data_type)
        except ArmnnError as error:
            raise with_context("ids", error) from None
        tokens = tokens[None] if tokens.ndim == 1 else tokens
        if tokens.ndim != 2 or tokens.size == 0:
            raise InvalidArgumentError(f"ids has shape {tokens.shape}; expected (batch, new tokens), with at least one")
        if self._length and len(tokens) != self._batch:
            raise InvalidArgumentError(f"ids has a batch of {len(tokens)}, but the cache holds one of {self._batch}")
        vocabulary = self._model.outputs[LOGITS].shape[-1]
        if (wrong := (tokens < 0) | (is_known(vocabulary) and tokens >= vocabulary)).any():
            raise InvalidArgumentError(f"ids has the token {tokens[wrong][0]}; the vocabulary has {vocabulary}, from 0")
        return tokens

    def _try_last_position(self, tokens: Array, start: int, end: int) -> None:
        """So that a long prompt is refused before its first parts are computed. The result means nothing."""
        prepared = self._model.compiled.decoding
        may_be_beyond = end - start > _MOST_AT_ONCE and any(end > rows for rows in prepared.tables.values())
        if may_be_beyond and prepared.is_in_place and not self._names.branch:
            self._cache.make_room(self._batch, start, end)
            self._step(tokens[:, -1:], end - 1, end)

    def _most_from(self, position: int) -> int | None:
        if is_known(declared := self._model.inputs[self._names.ids].shape[1]):
            return max(declared, 1)
        if self._names.branch:
            # The branch with a past may have been traced on one token, and then has no causal mask.
            return 1 if position else None
        return _MOST_AT_ONCE

    def _step(self, ids: Array, start: int, wanted: int) -> Array:
        """`wanted` is the length that the cache is on its way to."""
        names, compiled, cache = self._names, self._model.compiled, self._cache
        inputs, starts_merged = self._inputs(ids, start), bool(names.branch) and start == 0
        if compiled.decoding.is_in_place and not starts_merged:
            cache.make_room(self._batch, start, wanted)
            out = {present: cache.arrays[past] for past, present in cache.names.items()}
            return compiled.runner.run(inputs | cache.arrays, out, options=options(start))[LOGITS]
        results = compiled.runner.run(inputs | cache.holding(start), options=options(None))
        for present in cache.names.values():
            if (rows := results[present].shape[TOKEN_AXIS]) != start + ids.shape[1]:
                raise UnsupportedError(f"output {present!r} has {rows} rows; a Decoder needs one for each token so far")
        for filled in (cache, self._encoded) if starts_merged else (cache,):
            filled.arrays = {past: results[present] for past, present in filled.names.items()}
        return results[LOGITS]

    def _inputs(self, ids: Array, start: int) -> dict[str, Array]:
        names, infos, positions = self._names, self._model.inputs, np.arange(start, start + ids.shape[1])
        inputs = {**self._fixed, **self._encoded.arrays, names.ids: ids}
        for name, value, shape in (
            (names.mask, 1, (len(ids), start + ids.shape[1])),
            (names.positions, positions, ids.shape),
            (names.cache_positions, positions, positions.shape),
            (names.branch, start > 0, None),
            (names.kept_logits, 1, None),
        ):
            if name:
                inputs[name] = np.full(shape or (1,) * infos[name].rank, value, infos[name].data_type.dtype)
        return inputs

    def _explained(self, error: ArmnnError, start: int, end: int) -> ArmnnError:
        for name, rows in self._model.compiled.decoding.tables.items():
            if end > rows and error.layer.startswith(f"layer {name!r} ") and not isinstance(error, TooLargeError):
                return InvalidArgumentError(
                    f"the model has {rows} positions, so it cannot take {end - start} token(s) after {start}"
                )
        return with_context(f"cannot feed the positions {start} to {end - 1}", error)


def _fixed_inputs(model: Model, names: Conventions, given: dict[str, ArrayLike]) -> dict[str, Array]:
    """Copies, which the caller cannot change."""
    if own := sorted(names.inputs & given.keys()):
        raise InvalidArgumentError(f"input {own[0]!r} is given, but a Decoder provides that itself")
    others = [name for name in model.inputs if name not in names.inputs]
    check_names(
        "other input",
        given,
        others,
        required=[name for name in others if name != ENCODER_MASK or ENCODED not in given],
    )
    fixed = {name: conform_input(model.inputs, name, value).copy() for name, value in given.items()}
    if ENCODER_MASK in others and ENCODER_MASK not in fixed:
        fixed[ENCODER_MASK] = np.ones(fixed[ENCODED].shape[:2], model.inputs[ENCODER_MASK].data_type.dtype)
    return fixed
