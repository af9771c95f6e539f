"""Checks exported models with armnn-run.

`tools/python -m stress.exported arm` builds the C library for aarch64 as the manual says, and checks its size and what
it needs. It then exports small models here, and has that armnn-run verify them under qemu.

`tools/python -m stress.exported shipped FOLDER [NAME...]` exports the models of `stress.shipped` without any inputs,
and compares the bits that armnn-run writes with those of `Model.run`.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import armnn_py as ann
from armnn_py.cli import main as command
from generate import fixture
from stress import shipped
from stress.verify_on_arm import transformer
from tests.support.exported import assert_armnn_run_agrees, changed
from tests.support.models import ROOT, asset

_ARM = ROOT / "build/board"
_PROGRAMS = Path(sys.executable).parent
_MOST_BYTES = 2_000_000
# Plain NEON, with the dot product, and with all that qemu has.
_CPUS = ["cortex-a53", "neoverse-n1", "max"]
_RUNTIMES = re.compile(r"lib(c|m|pthread|gcc_s|stdc\+\+)\.so\.\d+|ld-linux-aarch64\.so\.1")


def _build() -> None:
    options = {"ARMNN_PY_PYTHON": "OFF", "ARMNN_PY_STATIC_RUN": "ON", "ARMNN_PY_WERROR": "ON"}
    options |= {"CMAKE_SYSTEM_NAME": "Linux", "CMAKE_SYSTEM_PROCESSOR": "aarch64"}
    options |= {"CMAKE_CXX_COMPILER": "aarch64-linux-gnu-g++", "CMAKE_MAKE_PROGRAM": str(_PROGRAMS / "ninja")}
    defined = [f"-D{name}={value}" for name, value in options.items()]
    subprocess.run(
        [_PROGRAMS / "cmake", "-S", ROOT, "-B", _ARM, "-GNinja", "--log-level=WARNING", *defined], check=True
    )
    subprocess.run([_PROGRAMS / "cmake", "--build", _ARM, "--", "--quiet"], check=True)


def _check_library(folder: Path) -> None:
    subprocess.run(
        ["aarch64-linux-gnu-strip", _ARM / "libannx.so", "-o", stripped := folder / "libannx.so"], check=True
    )
    needed = re.findall(r"NEEDED.*\[(.*)\]", subprocess.check_output(["readelf", "-d", stripped], text=True))
    print(f"The stripped aarch64 library has {stripped.stat().st_size:,} bytes, and needs {', '.join(needed)}.")
    if not all(map(_RUNTIMES.fullmatch, needed)):
        sys.exit("expected only the C and C++ runtimes")
    if stripped.stat().st_size >= _MOST_BYTES:
        sys.exit(f"expected fewer than {_MOST_BYTES:,} bytes")


def _expect(start: str, status: int, file: Path, cpu: str) -> None:
    # qemu is given no libraries, so this also shows that the binary is static.
    run = subprocess.run(
        ["qemu-aarch64", "-cpu", cpu, _ARM / "armnn-run", "verify", file], capture_output=True, text=True
    )
    if run.returncode != status or not run.stdout.startswith(start) or "on aarch64 with neon" not in run.stdout:
        sys.exit(f"{file.name} on {cpu}: {run.stdout}{run.stderr}expected status {status} and {start!r}, on NEON")


def _expect_refusal(reason: str, *arguments: str | Path) -> None:
    run = subprocess.run(["qemu-aarch64", _ARM / "armnn-run", "verify", *arguments], capture_output=True, text=True)
    if run.returncode != 1 or reason not in run.stderr:
        sys.exit(f"{run.stdout}{run.stderr}expected status 1 and {reason!r}")


def check_on_arm(folder: Path) -> None:
    _check_library(folder)
    (folder / "transformer.onnx").write_bytes(transformer())
    models = {
        folder / "transformer.onnx": ["--shape", "T=21"],
        asset("models/style_instancenorm.onnx"): ["--shape", "1x3x24x32"],
    }
    models[asset("models/silero_vad_sequence.onnx")] = ["--shape", "input=5x576"]
    models |= {asset(f"models/{name}.tflite"): [] for name in ("resnet8_int8", "kws_hybrid", "mnist_lstm_int8")}
    for model, shapes in models.items():
        if command(["export", str(model), "--record", *shapes, "-o", str(file := folder / f"{model.stem}.annx")]):
            sys.exit(f"cannot export {model}")
        for cpu in _CPUS:
            _expect("bit-identical", 0, file, cpu)
    _expect_refusal("this CPU runs neon", file, "--isa", "scalar")
    _expect_refusal("max_memory is 1,000", file, "--max-memory", "1000")
    with changed(file) as description:
        (layer := description["recording"]["layers"][1])["results"][0]["digest"] = "0"
    _expect(f"The first layer that differs is {layer['name']!r}", 1, file, _CPUS[0])
    with zipfile.ZipFile(fixture.CURRENT) as archive:
        files = [Path(archive.extract(name, folder)) for name in archive.namelist() if name.endswith(".annx")]
    for file in files:
        _expect("bit-identical", 0, file, _CPUS[0])
    print(f"Bit-identical under qemu: {len(models)} models on {', '.join(_CPUS)}, and the fixture's {len(files)}.")


def check_shipped(source: Path, names: list[str], folder: Path) -> None:
    files = [x for x in dict.fromkeys(trial.file for trial in shipped.TRIALS) if any(n in x for n in names or [""])]
    for file in files:
        (model := ann.load(source / file)).export(path := folder / "model.annx")
        for trial in (trial for trial in shipped.TRIALS if trial.file == file):
            assert_armnn_run_agrees(model, path, trial.inputs_for(model))
        print(f"ok {file}", flush=True)
    if not files:
        sys.exit("no file has such a name")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["arm", "shipped"])
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    os.environ["CI"] = "true"  # so that what is missing fails, and is not skipped
    with tempfile.TemporaryDirectory() as folder:
        if arguments.check == "arm":
            _build()
            check_on_arm(Path(folder))
        else:
            check_shipped(arguments.folder, arguments.names, Path(folder))


if __name__ == "__main__":
    main()
