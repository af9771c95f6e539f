"""Runs the command and other Python, as a user would."""

import os
import subprocess
import sys

from armnn_py.cli import main
from tests.support.models import ROOT


class Command:
    """`armnn-py` inside this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def call(self, *arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        return status, *self._capsys.readouterr()

    def __call__(self, *arguments):
        """It succeeds. Returns stdout."""
        status, out, err = self.call(*arguments)
        assert (status, err) == (0, "")
        return out

    def fails(self, *arguments):
        """It fails with one message, which is returned."""
        status, out, err = self.call(*arguments)
        assert status != 0
        assert out == ""
        assert err.startswith("armnn-py: ")
        assert all(line.startswith("  ") for line in err.splitlines()[1:])
        return err


def start_python(*arguments, environment=(), **options):
    """A new interpreter that finds this checkout, with text pipes for its output."""
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])} | dict(environment)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([sys.executable, *arguments], env=variables, **options)


def python_output(*arguments, **options):
    with start_python(*arguments, **options) as process:
        out, err = process.communicate()
    assert process.returncode == 0, err
    return out
