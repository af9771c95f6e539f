"""The files that exporters write beside a language model: its tokenizer, and the settings that name its end of text."""

import contextlib
import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from armnn_py.errors import InvalidArgumentError, ParseError, UnsupportedError
from armnn_py.system import hub, storage

# By precedence. onnxruntime-genai keeps its settings under "model".
_SETTINGS = ("generation_config.json", "genai_config.json", "config.json")


class TextFiles:
    def __init__(self, model: str, tokenizer: Path | None) -> None:
        try:
            import tokenizers
        except ImportError:
            raise UnsupportedError("generate needs tokenizers; install it, or this package's extra 'text'") from None
        if not (path := tokenizer or _beside(model, "tokenizer.json")):
            raise InvalidArgumentError(f"there is no tokenizer.json beside {model}; name one with --tokenizer")
        # A file may have been saved with padding or truncation switched on.
        description = json.dumps(_json_in(path) | {"padding": None, "truncation": None})
        # Release 1 has another interface, and the exporters' packages hold the library below it.
        self._library: Any = tokenizers
        self._is_early = tokenizers.__version__.startswith("0.")
        try:
            parsed: Any = tokenizers.Tokenizer.from_str(description)
            self._tokenizer = parsed if self._is_early else parsed.compile()
        except Exception as error:  # The library raises nothing narrower.
            raise ParseError(f"{path} is no tokenizer: {error}") from None
        files = [_json_in(path) for name in _SETTINGS if (path := _beside(model, name))]
        self._settings = [x for file in files for x in (file, file.get("model")) if isinstance(x, dict)]

    def encode(self, prompt: str) -> list[int]:
        try:
            prompt.encode()
        except UnicodeEncodeError:
            raise InvalidArgumentError("the prompt has bytes that are no text in this terminal's encoding") from None
        if not (ids := self._tokenizer.encode(prompt).ids):
            raise InvalidArgumentError("the prompt has no tokens")
        return list(ids)

    def stream_after(self, context: list[int]) -> Callable[[int], str]:
        """Gives the text that each further token completes. A character may take several."""
        if self._is_early:
            stream = self._library.decoders.DecodeStream(skip_special_tokens=True)
            step = functools.partial(stream.step, self._tokenizer)
        else:
            step = self._tokenizer.decode_stream(skip_special_tokens=True).step
        for token in context:
            step(token)
        return lambda token: step(token) or ""

    def setting(self, name: str) -> int | None:
        return next((x[name] for x in self._settings if isinstance(x.get(name), int)), None)

    def stop_tokens(self) -> list[int]:
        ends = [x["eos_token_id"] for x in self._settings if x.get("eos_token_id") is not None][:1]
        return [token for end in ends for token in (end if isinstance(end, list) else [end])]


def _beside(model: str, name: str) -> Path | None:
    """Or one folder up, where the model is in a folder 'onnx' as on Hugging Face."""
    for location in (name, f"../{name}")[: 1 + (Path(model).parent.name == "onnx")]:
        if model.startswith(hub.SCHEME):
            with contextlib.suppress(InvalidArgumentError):
                return hub.HubFile.named(model).beside(location).download()
        elif (path := Path(model).parent / location).is_file():
            return path
    return None


def _json_in(path: Path) -> dict[str, Any]:
    with storage.reporting("read", path):
        content = path.read_bytes()
    try:
        found = json.loads(content)
    except (RecursionError, ValueError) as error:
        raise ParseError(f"{path} is not JSON: {error}") from None
    if not isinstance(found, dict):
        raise ParseError(f"{path} holds a {type(found).__name__}; expected a JSON object")
    return found
