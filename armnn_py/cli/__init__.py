"""The command `armnn-py`. Each subcommand is a module with a docstring, `add_arguments` and `run`.

`run` may return an exit status.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from armnn_py import __version__
from armnn_py.errors import ArmnnError

# As a shell reports SIGINT and SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status. Bad input gives one message on stderr."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            return _dispatch(sys.argv[1:] if arguments is None else arguments)
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        return _fail("interrupted", _INTERRUPTED)
    except MemoryError as error:
        return _fail(f"out of memory. {error}")
    except (ArmnnError, OSError) as error:
        return _fail(str(error))


def _dispatch(arguments: Sequence[str]) -> int:
    # Imported here, so that Ctrl-C during these slow imports is handled too.
    from armnn_py.cli import bench, compare, demo, export, generate, info, inspect, record, run, verify

    commands = {"run": run, "inspect": inspect, "bench": bench, "record": record, "verify": verify}
    commands |= {"compare": compare, "export": export, "generate": generate, "info": info, "demo": demo}
    parser = _Parser(prog="armnn-py", description="Runs neural networks, with the same bits on NEON and x86.")
    parser.add_argument("--version", action="version", version=f"armnn-py {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in commands.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        module.add_arguments(subparsers.add_parser(name, help=summary, description=module.__doc__))
    if not arguments or arguments[0] not in commands:
        parser.parse_args(arguments or ["--help"])
        parser.error("the command must come first")
    # Only a subcommand's own parser accepts files both before and after options.
    return commands[arguments[0]].run(subparsers.choices[arguments[0]].parse_intermixed_args(arguments[1:])) or 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        sys.exit(_fail(f"{message}; see `{self.prog} --help`", 2))


def _fail(message: str, status: int = 1) -> int:
    from armnn_py.cli.text import printable

    print("armnn-py:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return status
