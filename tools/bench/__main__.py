"""Times armnn_py against other runtimes. docs/performance.md has the method; tools/install-peers brings the peers."""

import argparse
import sys

from bench import GROUPS
from bench.harness import run_group


def main() -> None:
    parser = argparse.ArgumentParser("bench", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)} (default: all)")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases with this in their name")
    parser.add_argument("--main", action="store_true", help="only each group's main series")
    parser.add_argument("--turns", type=int, default=7, help="for each runtime; a noisy machine needs more")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"no group {', '.join(unknown)}; there are {', '.join(GROUPS)}")
    try:
        for name in arguments.groups or GROUPS:
            run_group(name, GROUPS[name], arguments.threads, arguments.only, arguments.main, arguments.turns)
    except ModuleNotFoundError as error:
        sys.exit(f"{error}; run tools/install-peers")


if __name__ == "__main__":
    main()
