"""Recipes, the builder that makes them, and the programs that run them."""

from armnn_py.program.builder import ProgramBuilder
from armnn_py.program.program import Program
from armnn_py.program.slots import Slot

__all__ = ["Program", "ProgramBuilder", "Slot"]
