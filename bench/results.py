"""The recorded results, which outlive a run so that the next may replace only some."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from harness import ROOT, Result, Row

FILE = ROOT / "bench" / "results.jsonl"


@dataclass(frozen=True)
class Record:
    """A case's rows, or why it has none, and the run that it is from."""

    benchmark: str
    case: str
    run: str
    rows: list[Row]
    failure: str = ""


def row_from(fields: dict[str, Any]) -> Row:
    sides: dict[str, Any] = {key: Result(**fields[key]) for key in ("theirs", "ours")}
    curves: dict[str, Any] = {key: [Result(**r) for r in fields[key]] for key in ("their_curve", "our_curve")}
    return Row(**fields | sides | curves)


def load() -> list[Record]:
    lines = FILE.read_text().splitlines() if FILE.exists() else []
    found = map(json.loads, lines)
    return [Record(**r | {"rows": [row_from(row) for row in r["rows"]]}) for r in found]


def save(records: list[Record]) -> None:
    draft = FILE.with_suffix(".draft")
    draft.write_text("".join(json.dumps(asdict(record)) + "\n" for record in records))
    draft.replace(FILE)


def update(*new: Record) -> None:
    """Replace the records of the same cases, in place, and add the others."""
    save(list({(r.benchmark, r.case): r for r in (*load(), *new)}.values()))
