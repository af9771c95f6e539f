"""armnn_py/workloads/catalog.py, from the modules in the families' folders. It reads them, and imports none."""

from generate import ROOT

_HEAD = '''"""Every module that has public names or a quantised form. `tools/python -m generate` writes this file."""

'''


def text() -> str:
    lines = []
    for family in sorted(path.parent for path in ROOT.glob("armnn_py/workloads/*/__init__.py")):
        package = f"armnn_py.workloads.{family.name}"
        if (family / "quantized.py").exists():
            lines.append(f"from {package} import quantized as _quantized_{family.name}\n")
        public = (path for path in sorted(family.glob("[a-z]*.py")) if "\n__all__ = " in path.read_text("utf-8"))
        lines += [f"from {package}.{path.stem} import *\n" for path in public]
    return _HEAD + "".join(lines)
