"""Exported files, which hold a model's recipe and run without Python. docs/exported-format.md defines them."""
