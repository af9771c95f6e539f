"""Loads and runs mutants in a child process, whose time and memory are capped."""

import faulthandler
import multiprocessing
import resource
import signal
import traceback
import warnings
from collections.abc import Iterator, Mapping
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

import armnn_py as ann
from armnn_py.tensor import Array
from armnn_py.tensor.dimensions import is_known
from stress.mutants import Mutant, mutant

ALLOWED = ("refused at load", "loaded, but its inputs are too large to try", "refused at run", "executed", "looped")
_MAX_MEMORY, _ADDRESS_SPACE, _CPU_SECONDS, _LOOP_SECONDS = 2**26, 2**30, 10, 1


def outcome_of(case: Mutant) -> str:
    stage = "load"
    try:
        model = ann.load(case.content, threads=1, max_memory=_MAX_MEMORY)
        stage, inputs = "run", {}
        for name, info in model.inputs.items():
            original = case.inputs.get(name, np.ones(1))
            sizes = original.shape if original.ndim == info.rank else (2,) * info.rank
            shape = [size if is_known(size) else given for size, given in zip(info.shape, sizes)]
            if info.with_shape(shape).nbytes > _MAX_MEMORY // 8:
                return ALLOWED[1]
            with np.errstate(all="ignore"):
                inputs[name] = np.resize(original.astype(info.data_type.dtype), shape)
        if not _ends(model, inputs):
            return ALLOWED[4]
    except ann.ArmnnError as error:
        # That is how the cap on the address space shows, which max_memory should have kept far away.
        return f"beyond max_memory: {error}" if "too little memory" in str(error) else f"refused at {stage}"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in place if "armnn_py" in Path(frame.filename).parts] or place
        return f"{error!r:.200} at {own[-1].filename}:{own[-1].lineno}"
    return "executed"


def _ends(model: ann.Model, inputs: Mapping[str, Array]) -> bool:
    """A valid loop may have no end. A signal stops that, as Ctrl-C would, and does not stop a kernel that hangs."""

    def interrupt(*ignored: object) -> None:
        raise KeyboardInterrupt

    signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, _LOOP_SECONDS)
    try:
        model.run(inputs, state=model.new_state())
    except KeyboardInterrupt:
        return False
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return True


def _serve(numbers: range, results: Connection) -> None:
    faulthandler.enable(2)
    faulthandler.register(signal.SIGPROF, 2, chain=True)
    warnings.simplefilter("error", RuntimeWarning)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + _ADDRESS_SPACE,) * 2)
    for number in numbers:
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
        results.send(outcome_of(mutant(number)))


def outcomes(numbers: range) -> Iterator[str]:
    """One for each number. After a crash or a hang, a new child goes on with the next."""
    while numbers:
        reader, writer = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=_serve, args=(numbers, writer), daemon=True)
        child.start()
        writer.close()
        try:
            while numbers:
                numbers = numbers[1:]
                yield reader.recv()
        except EOFError:
            child.join()
            yield "a hang" if child.exitcode == -signal.SIGPROF else f"a crash, with status {child.exitcode}"
