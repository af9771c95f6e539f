"""Runs a check in a child process, so that touching a guard page fails one test and not the whole run."""

import faulthandler
import multiprocessing
import signal
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection

Check = Callable[[Callable[[str], None]], str | None]


def isolated(check: Check) -> str | None:
    """What `check(announce)` returns. If it fails or dies, an `AssertionError` with what it announced last."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=_report, args=(check, writer))
    child.start()
    writer.close()
    messages: dict[str, str] = {}
    try:
        while "returned" not in messages and "failed" not in messages:
            messages.update([reader.recv()])
    except EOFError:
        pass
    except BaseException:
        child.kill()
        raise
    finally:
        child.join()
        reader.close()
    if "returned" in messages:
        return messages["returned"]
    raise AssertionError(messages.get("failed") or f"{_cause_of_death(child.exitcode)}\n{messages.get('at', '')}")


def _report(check: Check, parent: Connection) -> None:
    faulthandler.disable()
    announced = [""]

    def announce(what: str) -> None:
        announced[0] = what
        parent.send(("at", what))

    try:
        parent.send(("returned", check(announce)))
    except AssertionError as error:
        # A bare `assert` in the back end says nothing without its place.
        parent.send(("failed", str(error) or traceback.format_exc()))
    except Exception:
        parent.send(("failed", f"{traceback.format_exc()}{announced[0]}"))


def _cause_of_death(status: int | None) -> str:
    if status in (-signal.SIGSEGV, -signal.SIGBUS):
        return "the workload crashed on a guard page, or other memory not its own: it reads or writes outside a tensor"
    return f"the workload ended the process, with status {status}"
