"""Models named `hf://OWNER/REPO/FILE`, which the optional huggingface_hub downloads and caches."""

import posixpath
import re
import urllib.parse
from pathlib import Path
from typing import NamedTuple

from armnn_py.errors import InvalidArgumentError, UnsupportedError

SCHEME = "hf://"


class HubFile(NamedTuple):
    kind: str  # of repository: "model", "dataset" or "space"
    repository: str
    revision: str | None
    path: str

    @classmethod
    def named(cls, name: str) -> "HubFile":
        """`REPO@REVISION` pins a version."""
        try:
            file = cls(*_parts(name))
            if {"", ".", ".."} & set(file.path.split("/")):
                raise ValueError(name)
        except ValueError:
            raise InvalidArgumentError(f"the model's name is {name!r}; expected {SCHEME}OWNER/REPO/FILE") from None
        return file

    def beside(self, location: str) -> "HubFile":
        return self._replace(path=posixpath.normpath(posixpath.join(posixpath.dirname(self.path), location)))

    def download(self) -> Path:
        name = f"{SCHEME}{self.repository}/{self.path}"
        try:
            from huggingface_hub import hf_hub_download
        except ImportError:
            raise UnsupportedError(f"{name} needs huggingface_hub; install it, or this package's extra 'hub'") from None
        options = {} if self.kind == "model" else {"repo_type": self.kind}
        try:
            return Path(hf_hub_download(repo_id=self.repository, filename=self.path, revision=self.revision, **options))
        except Exception as error:  # Its errors and those of its HTTP client have no other base in common.
            raise InvalidArgumentError(f"cannot download {name}: {' '.join(str(error).split())}") from error


def _parts(name: str) -> tuple[str, str, str | None, str]:
    try:
        from huggingface_hub.utils import parse_hf_uri
    except ImportError:
        # Releases before 1.13, which other packages may hold in place, download but have no parser.
        parts = re.fullmatch(r"hf://([^/@]+/[^/@]+)(?:@(refs/(?:pr|convert)/[^/]+|[^/]+))?/(.+)", name)
        if parts is None:
            raise ValueError(name) from None
        return "model", parts[1], parts[2] and urllib.parse.unquote(parts[2]), parts[3]
    uri = parse_hf_uri(name)
    return uri.type, uri.id, uri.revision, uri.path_in_repo
