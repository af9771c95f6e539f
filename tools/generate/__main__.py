import importlib

from generate import FILES

for name, path in FILES.items():
    path.write_text(importlib.import_module(f"generate.{name}").text(), "utf-8")
