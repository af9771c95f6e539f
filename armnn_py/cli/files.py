"""The input files of the command line."""

from pathlib import Path

import numpy as np

from armnn_py.cli.picture_files import Picture, decode_picture
from armnn_py.system.lfs import refuse_lfs_pointer
from armnn_py.system.storage import Archive, decode_npy, reporting
from armnn_py.tensor import Array


def read(path: Path) -> Array | Archive | Picture:
    """A .npy, .npz or picture, told by its content."""
    with reporting("read", path):
        content = path.read_bytes()
        refuse_lfs_pointer(content)
        if content.startswith(np.lib.format.MAGIC_PREFIX):
            return decode_npy(content)
        return Archive(content) if content.startswith(b"PK") else decode_picture(content)
