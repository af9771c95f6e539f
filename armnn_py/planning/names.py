"""Checks the names in a dict that a user gives to a run."""

from collections.abc import Collection, Mapping

from armnn_py.errors import InvalidArgumentError


def check_names(role: str, given: object, known: Collection[str], required: Collection[str]) -> None:
    def refusal(problem: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"{problem} the model's {role}s are {', '.join(map(repr, known)) or 'none'}")

    if not isinstance(given, Mapping):
        raise refusal(f"the {role}s came as a {type(given).__name__}; expected a dict by name:")
    for name in given:
        if name not in known:
            import difflib

            hint = "".join(f" (did you mean {near!r}?)" for near in difflib.get_close_matches(str(name), known, 1))
            raise refusal(f"there is no {role} {name!r}{hint};")
    for name in required:
        if name not in given:
            raise refusal(f"{role} {name!r} is missing;")
