"""The back end in a process of its own, so that a crash or a hang fails one test and not the whole run.

The process is new, and only it imports the back end: a fork would lose a driver's threads, and share its device.
"""

import faulthandler
import os
import signal
import socket
import subprocess
import sys
import traceback
from multiprocessing.connection import Connection
from typing import Any

from armnn_py.errors import ArmnnError
from armnn_py.testing.assertions import all_targets
from armnn_py.testing.case import Case
from armnn_py.testing.judging import Precision
from armnn_py.testing.rig import float_mode_change
from armnn_py.testing.subject import BrokenError, LocalSubject, Outcome, targets_for
from armnn_py.workloads.core import Descriptor, WorkloadInfo

# Starting Python and a driver may take far longer than a case.
_LEAST_SECONDS_TO_START = 120
_START = "import sys; sys.path[:] = sys.argv[3:]; from armnn_py.testing.isolation import serve; serve(*sys.argv[1:3])"


class HungError(BrokenError):
    pass


class IsolatedSubject:
    """Starts a process when it needs one. `seconds` is the time limit for each case."""

    def __init__(self, name: str, seconds: float) -> None:
        self.name, self._seconds = name, seconds
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def claims(self) -> dict[type[Descriptor], Precision]:
        return dict(self._call("claims"))

    def refusal(self, params: Descriptor, info: WorkloadInfo) -> str:
        return str(self._call("refusal", params, info))

    def run(self, case: Case, more_seconds: float = 0) -> list[Outcome]:
        runs = len(targets_for(self.name, all_targets(), case))
        return list(self._call("run", case, more_seconds=runs * more_seconds))

    def close(self, patience: float = 5) -> None:
        """Lets the process end by itself if it can, so that a driver cleans up."""
        if self._child:
            (process, connection), self._child = self._child, None
            connection.close()
            try:
                process.wait(patience)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def _call(self, method: str, *arguments: object, more_seconds: float = 0) -> Any:
        if not self._child:
            ours, theirs = socket.socketpair()
            with theirs:
                command = [sys.executable, "-c", _START, str(theirs.fileno()), self.name, *sys.path]
                process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])
            self._child = process, Connection(ours.detach())
            self._ask("start", (), max(self._seconds, _LEAST_SECONDS_TO_START))
        return self._ask(method, arguments, self._seconds + more_seconds)

    def _ask(self, method: str, arguments: tuple[object, ...], seconds: float) -> Any:
        assert self._child
        process, connection = self._child
        try:
            connection.send((method, arguments, seconds))
            if not connection.poll(seconds):
                limit = seconds if method == "start" else self._seconds
                raise HungError(f"the back end did not finish within the time limit of {limit:g} s")
            result, error = connection.recv()
        except (EOFError, OSError):
            self.close()
            raise BrokenError(_cause_of_death(process.returncode)) from None
        except BaseException:
            self.close(patience=0)
            raise
        if error:
            if method == "start":
                self.close()
            raise error
        return result


def serve(descriptor: str, backend: str) -> None:
    """Answers the calls of an `IsolatedSubject`, until that hangs up."""
    faulthandler.enable()
    os.set_inheritable(int(descriptor), False)
    connection, subject = Connection(int(descriptor)), None
    while True:
        try:
            method, arguments, seconds = connection.recv()
        except EOFError:
            return
        # In case the caller is gone by then, and cannot end this process.
        faulthandler.dump_traceback_later(seconds + 10, exit=True)
        try:
            if method == "start":
                subject = LocalSubject(backend)
                if change := float_mode_change():
                    raise BrokenError(f"importing the back end changed the floating-point mode: {change}")
            connection.send((None if method == "start" else getattr(subject, method)(*arguments), None))
        except (AssertionError, ArmnnError) as error:
            connection.send((None, error))
        except Exception:
            connection.send((None, BrokenError(traceback.format_exc())))
        faulthandler.cancel_dump_traceback_later()


def _cause_of_death(status: int) -> str:
    if status in (-signal.SIGSEGV, -signal.SIGBUS):
        return (
            "the workload crashed on a guard page, or other memory not its own: it reads or writes outside a tensor,"
            " writes to an input, or counts on more alignment than it gets"
        )
    cause = f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"status {status}"
    return f"the back end ended the process, with {cause}"
