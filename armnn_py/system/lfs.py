"""What a clone without Git LFS has in place of a large file."""

from armnn_py.errors import ParseError


def refuse_lfs_pointer(start: bytes, what: str = "this") -> None:
    if start.startswith(b"version https://git-lfs"):
        raise ParseError(f"{what} is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`")
