"""The manual's Python blocks and `armnn-py` lines run, in the samples' folder. A page's blocks share a namespace."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import armnn_py as ann
from armnn_py.cli import main
from armnn_py.system.hub import HubFile
from tests.support.language_models import language_model
from tests.support.manual import PAGES, README, tokens
from tests.support.models import ROOT, peer

pytestmark = pytest.mark.host_only
HUB_NAME = re.compile(r"hf://[^\s\"]+")


def examples(from_hub):
    """For each page that has any, its blocks that download a model, or else its others."""
    for page in PAGES:
        blocks = [x for x in tokens(page) if x.type == "fence" and bool(HUB_NAME.search(x.content)) == from_hub]
        if blocks := [block for block in blocks if block.info == "python" or commands(block)]:
            yield pytest.param(page, blocks, id=page.name)


def commands(block):
    lines = block.content.replace("\\\n", "").splitlines() if block.info == "sh" else []
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("armnn-py ")]


def run(page, blocks):
    namespace = {"__name__": "__main__"}
    for block in blocks:
        if block.info == "python":
            # Blank lines in front make a traceback point at the page's own line.
            exec(compile("\n" * (block.map[0] + 1) + block.content, str(page), "exec"), namespace)
        for arguments in commands(block):
            assert main(arguments) == 0, shlex.join(arguments)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """Made by the README's own line."""
    script, name = re.search(r"^python (\S+) (\S+) && cd \2\b", README.read_text("utf-8"), re.MULTILINE).groups()
    folder = tmp_path_factory.mktemp("clone") / name
    subprocess.run([sys.executable, script, folder], cwd=ROOT, check=True)
    return folder


@pytest.fixture
def _in_samples(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "samples"))


def write_language_model(folder):
    """In place of the export that its page begins with, which takes minutes."""
    tokenizers = peer("tokenizers")
    folder.mkdir()
    (folder / "model.onnx").write_bytes(language_model("genai"))
    words = {f"w{token}": token for token in range(ann.load(folder / "model.onnx").outputs["logits"].shape[-1])}
    tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "w0")).save(str(folder / "tokenizer.json"))


@pytest.mark.usefixtures("_in_samples")
@pytest.mark.parametrize(("page", "blocks"), list(examples(from_hub=False)))
def test_examples_run(page, blocks):
    code = "".join(block.content for block in blocks)
    for name in re.findall(r"^(?:import|from) (torch|dask)\b", code, re.MULTILINE):
        peer(name)
    if "smol/model.onnx" in code:
        write_language_model(Path("smol"))
    run(page, blocks)


@pytest.mark.usefixtures("_in_samples")
@pytest.mark.parametrize(("page", "blocks"), list(examples(from_hub=True)))
def test_examples_with_a_download_run(page, blocks):
    peer("huggingface_hub")
    for name in HUB_NAME.findall("".join(block.content for block in blocks)):
        file = HubFile.named(name)
        try:
            file.download()
        except ann.InvalidArgumentError as error:
            pytest.skip(str(error))
    run(page, blocks)
