"""Models named `hf://OWNER/REPO/FILE`, which the optional huggingface_hub downloads and caches."""

import re

from armnn_py.errors import InvalidArgumentError, UnsupportedError

_SCHEME = "hf://"


def local_path(name: str) -> str:
    """The downloaded file of such a name, where `REPO@REVISION` pins a version. Any other name is a path already."""
    if not name.startswith(_SCHEME):
        return name
    parts = re.fullmatch(r"([^/@]+/[^/@]+)(?:@([^/]+))?/(.+)", name.removeprefix(_SCHEME))
    if parts is None or {"", ".", ".."} & set(parts[3].split("/")):
        raise InvalidArgumentError(f"the model's name is {name!r}; expected {_SCHEME}OWNER/REPO/FILE")
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise UnsupportedError(f"{name} needs huggingface_hub; install it, or this package's extra 'hub'") from None
    try:
        return str(hf_hub_download(repo_id=parts[1], filename=parts[3], revision=parts[2]))
    except Exception as error:  # Its errors and those of its HTTP client have no other base in common.
        raise InvalidArgumentError(f"cannot download {name}: {' '.join(str(error).split())}") from error
