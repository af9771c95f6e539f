"""The names by which exporters tell a decoder's inputs and outputs apart."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from armnn_py.errors import UnsupportedError
from armnn_py.graph.definition import Signature
from armnn_py.tensor.dimensions import is_known

LOGITS, ENCODED, ENCODER_MASK = "logits", "encoder_hidden_states", "encoder_attention_mask"
# The tokens lie along this axis of a cache.
TOKEN_AXIS = -2
_PAST = re.compile(r"past(_key_values|(?=[._]))")
_OF_ENCODER = re.compile(r"[._](encoder|cross)[._]")


@dataclass(frozen=True)
class Conventions:
    ids: str
    # The output for each input. These grow with every token.
    caches: Mapping[str, str]
    # A merged file computes these in its first step, when `branch` is false.
    encoder_caches: Mapping[str, str]
    mask: str | None
    positions: str | None  # (batch, tokens)
    cache_positions: str | None  # (tokens,)
    branch: str | None
    kept_logits: str | None

    @classmethod
    def of(cls, signature: Signature) -> "Conventions":
        def found(*names: str) -> str | None:
            return next((name for name in names if name in signature.inputs), None)

        def refusal(missing: str, role: str = "input") -> UnsupportedError:
            names = list(map(repr, signature.inputs if role == "input" else signature.outputs))
            listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
            return UnsupportedError(f"a Decoder needs {missing}; the model's {role}s are {listed or 'none'}")

        if not (ids := found("decoder_input_ids", "input_ids")) or signature.inputs[ids].rank != 2:
            raise refusal("an input 'input_ids' of shape (batch, tokens)")
        if LOGITS not in signature.outputs or signature.outputs[LOGITS].rank not in (2, 3):
            raise refusal("an output 'logits' of shape (batch, tokens, vocabulary)", "output")
        if signature.states or signature.any_rank or signature.has_containers:
            raise refusal("inputs and outputs that are plain tensors of a stated rank")
        pasts = {name: _present_for(name, signature) for name in signature.inputs if _PAST.match(name)}
        own = {name: present for name, present in pasts.items() if not _OF_ENCODER.search(name)}
        if not own:
            raise refusal(
                "a key-value cache, with inputs such as 'past_key_values.0.key'. Export the model with its past"
            )
        for name, present in own.items():
            if not present:
                raise refusal(f"an output {_PAST.sub('present', name, 1)!r} for the input {name!r}", "output")
            if (info := signature.inputs[name]).rank < 3 or is_known(info.shape[TOKEN_AXIS]):
                raise UnsupportedError(
                    f"a Decoder needs caches that grow along their last axis but one; input {name!r} is {info}"
                )
        branch = found("use_cache_branch")
        return cls(
            ids,
            own,
            {name: present for name, present in pasts.items() if branch and present and name not in own},
            found("attention_mask" if ids == "input_ids" else "decoder_attention_mask"),
            found("position_ids"),
            found("cache_position"),
            branch,
            found("num_logits_to_keep", "logits_to_keep"),
        )

    @property
    def inputs(self) -> set[str]:
        """Those that a decoder provides."""
        single = (self.ids, self.mask, self.positions, self.cache_positions, self.branch, self.kept_logits)
        return {*filter(None, single), *self.caches, *self.encoder_caches}


def _present_for(past: str, signature: Signature) -> str:
    names = _PAST.sub("present", past, 1), past.replace("past", "present", 1)
    return next((name for name in names if name in signature.outputs), "")
