"""What a run of the suite found, by operator: as plain data, and as a table."""

import enum
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from armnn_py.testing.cases import SWEEPS
from armnn_py.testing.conformance import Examiner, Verdict
from armnn_py.testing.derived.fields import choices, written_cases
from armnn_py.testing.derived.seeds import is_quantized
from armnn_py.workloads.core import Descriptor
from armnn_py.workloads.core.operator import OPERATORS

Json = dict[str, Any]
_MOST_LISTED = 4


def record_of(examiner: Examiner, descriptor: type[Descriptor], sweep: str, verdict: Verdict) -> Json:
    """Of one sweep. It is plain data, since pytest may pass it between processes."""
    return {
        "backend": examiner.subject.name,
        "unsupported": sorted(OPERATORS[other].name for other in SWEEPS if other not in examiner.claims),
        "operator": OPERATORS[descriptor].name,
        "precision": str(examiner.claims[descriptor]),
        "sweep": sweep,
        "passed": verdict.passed,
        "refusals": dict(Counter(verdict.refusals)),
        "failure": verdict.failure or None,
    }


def support_of(examiner: Examiner, descriptor: type[Descriptor]) -> Json:
    """The types that the back end takes in some case, and which values of enums and bools it does and does not."""
    seeds = examiner.seeds(descriptor)
    cases = [case for case in written_cases(descriptor) if seeds.accepts(case.params, case.info)] + seeds.variations
    firsts = (case.info.inputs[0] for case in cases)
    types = dict.fromkeys(f"{'quantised ' if x.quantization else ''}{x.data_type}" for x in firsts)
    fields = {}
    for name, values in choices(descriptor).items():
        taken = set(_names(getattr(case.params, name) for case in cases))
        if (known := _names(values)) and (name != "rounding" or any(map(is_quantized, cases))):
            fields[name] = {
                "accepted": [value for value in known if value in taken],
                "refused": [value for value in known if value not in taken],
            }
    return {"types": list(types), "fields": fields}


def _names(values: Iterable[Any]) -> list[Any]:
    """A fused activation goes by its function."""
    items = (item for value in values for item in (value if isinstance(value, tuple) else [value]))
    parts = (next(iter(vars(item).values())) if isinstance(item, Descriptor) else item for item in items)
    return list(
        dict.fromkeys(x.name if isinstance(x, enum.Enum) else x for x in parts if isinstance(x, (enum.Enum, bool)))
    )


def report_of(records: Sequence[Json]) -> Json:
    operators: dict[str, Json] = {}
    for record in records:
        blank: Json = {"result": "untested", "precision": None, "types": [], "fields": {}, "sweeps": {}}
        entry = operators.setdefault(record["operator"], blank)
        entry.update({key: record[key] for key in ("precision", "types", "fields") if key in record})
        entry["sweeps"][record["sweep"]] = {key: record[key] for key in ("passed", "refusals", "failure")}
    for entry in operators.values():
        if _failing(entry) or any(sweep["passed"] for sweep in entry["sweeps"].values()):
            entry["result"] = "fails" if _failing(entry) else "passes"
    return {
        "backend": records[0]["backend"],
        "operators": dict(sorted(operators.items())),
        "unsupported": records[0]["unsupported"],
    }


def table_of(report: Json) -> list[str]:
    rows = [("Operator", "Result", "Passed", "Refused", "Supports")]
    for name, entry in report["operators"].items():
        sweeps = entry["sweeps"].values()
        counts = sum(sweep["passed"] for sweep in sweeps), sum(sum(sweep["refusals"].values()) for sweep in sweeps)
        rows.append((name, entry["result"], str(counts[0]), str(counts[1]), _supports(entry)))
    width = max(len(row[0]) for row in rows)
    lines = [f"{a:{width}}  {b:8}  {c:>6}  {d:>7}  {e}".rstrip() for a, b, c, d, e in rows]
    lines += [
        f"{name} fails {', '.join(_failing(entry))}." for name, entry in report["operators"].items() if _failing(entry)
    ]
    if report["unsupported"]:
        lines += textwrap.wrap(f"No workload for {', '.join(report['unsupported'])}.", 120)
    return lines


def _failing(entry: Json) -> list[str]:
    return [name for name, sweep in entry["sweeps"].items() if sweep["failure"]]


def _supports(entry: Json) -> str:
    parts = [_listed(entry["types"])]
    for name, field in entry["fields"].items():
        if not field["accepted"]:
            parts.append(f"no {name}")
        elif field["refused"]:
            is_few = len(field["accepted"]) <= len(field["refused"])
            parts.append(f"{name} {'only' if is_few else 'not'} {_listed(field['accepted' if is_few else 'refused'])}")
    if entry["precision"] not in (None, "float32"):
        parts.append(f"computed in {entry['precision']}")
    return "; ".join(parts) if entry["types"] else ""


def _listed(values: Sequence[object]) -> str:
    more = f" and {len(values) - _MOST_LISTED} more" if len(values) > _MOST_LISTED else ""
    return ", ".join(map(str, values[:_MOST_LISTED])) + more
