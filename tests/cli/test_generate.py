import json
import re
from pathlib import Path

import pytest

import armnn_py as ann
from tests.support.language_models import POSITIONS, VOCABULARY, language_model
from tests.support.models import peer

pytestmark = pytest.mark.host_only

WORDS = [f"é{number}\x1b" if number % 2 else f"w{number}" for number in range(VOCABULARY)]
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "truncation": {"direction": "Right", "max_length": 1, "strategy": "LongestFirst", "stride": 0},
    "model": {"type": "WordLevel", "vocab": {word: number for number, word in enumerate(WORDS)}, "unk_token": "w0"},
}


@pytest.fixture
def model(command):
    peer("tokenizers")
    Path("onnx").mkdir()
    Path("onnx/model.onnx").write_bytes(language_model("genai"))
    Path("tokenizer.json").write_text(json.dumps(TOKENIZER), "utf-8-sig")
    return "onnx/model.onnx"


def tokens_after(*prompt, **options):
    return list(ann.Decoder(ann.load(language_model("genai"))).generate([prompt], **options))


def test_it_prints_the_text_then_the_rates_and_a_digest(command, model):
    sampling = "--max-tokens", 9, "--temperature", 0.8, "--top-p", 0.9, "--seed", 3
    text, _, summary = command("generate", model, "w2 w4", *sampling).splitlines()
    expected = tokens_after(2, 4, max_tokens=9, temperature=0.8, top_p=0.9, seed=3)
    assert text.split() == [WORDS[token].replace("\x1b", r"\x1b") for token in expected]
    rate = r"at \d+ tokens a second"
    digest = re.fullmatch(rf"2 prompt token\(s\) {rate}; 9 new token\(s\) {rate}\. Digest (\w{{16}})", summary)[1]
    assert digest in command("generate", model, "w2 w4", *sampling, "--isa", "scalar", "--threads", 1)
    assert digest not in command("generate", model, "w2 w4", *sampling[:-1], 4)


@pytest.mark.parametrize("name", ["generation_config.json", "genai_config.json"])
def test_it_stops_at_the_end_of_text(command, model, name):
    setting = {"eos_token_id": [tokens_after(2)[0]]}
    Path(name).write_text(json.dumps({"model": setting} if "genai" in name else setting))
    assert command("generate", model, "w2").startswith("1 prompt token(s); 0 new token(s). Digest")


def test_refusals(command, model):
    assert "no tokens" in command.fails("generate", model, " ")
    assert "no text" in command.fails("generate", model, "\udcff")
    assert "top_p is 2.0" in command.fails("generate", model, "w2", "--top-p", 2)
    assert f"has {POSITIONS} positions" in command.fails("generate", model, "w2 " * (POSITIONS + 1))
    assert "cannot read" in command.fails("generate", model, "w2", "--tokenizer", "none.json")
    Path("config.json").write_text('{"max_position_embeddings": 20}')
    assert "has 20 positions" in command.fails("generate", model, "w2")
    for content, message in (("{", "is not JSON"), ("[]", "expected a JSON object"), ("{}", "is no tokenizer")):
        Path("tokenizer.json").write_text(content)
        assert message in command.fails("generate", model, "w2")
    Path("tokenizer.json").unlink()
    assert "no tokenizer.json beside" in command.fails("generate", model, "w2")
