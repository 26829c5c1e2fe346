"""Rows as Markdown, and the generated part of the manual's page."""

import math
from collections.abc import Iterator, Sequence

from harness import ROOT, Result, Row
from results import Record

PAGE = ROOT / "docs" / "benchmarks.md"
BEGIN, END = "<!-- bench/run writes from here -->\n", "<!-- to here -->\n"
COLUMNS = (
    *("Feature", "Case", "Through", "Peer", "Its cost", "Its error"),
    *("Our cost", "Our error", "Estimate", "Ratio", "Target"),
)
PREFIXES = {9: "G", 6: "M", 3: "k", 0: "", -3: "m", -6: "µ", -9: "n"}
# An estimate is honest if the true error is at most this many times as large.
HONEST = 3


def line(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def digits(number: float, count: int = 2) -> str:
    return f"{float(f'{number:.{count}g}'):,.12g}"


def cost(result: Result, unit: str) -> str:
    if math.isnan(result.cost):
        return ""
    power = 3 * math.floor(math.log10(result.cost) / 3)
    power = max(-9, min(power, 0 if unit == "s" else 9))
    return "over " * result.stopped + f"{digits(result.cost / 10**power, 3)} {PREFIXES[power]}{unit}"


def error(result: Result) -> str:
    return "" if result.error is None else f"{result.error:.1e}".replace("e-0", "e-")


def bold(text: str, really: bool) -> str:
    return f"**{text}**" if really else text


def met(row: Row) -> bool:
    return row.accurate and not row.ours.stopped and not row.ratio < (row.target or 0)


def times(factor: float, unit: str) -> str:
    """Put a ratio of their cost to ours in words."""
    size = max(factor, 1 / factor)
    better, worse = ("faster", "slower") if unit == "s" else ("less", "more")
    return f"{digits(size, 3 if size < 2 else 2)}x {better if factor >= 1 else worse}"


def least_estimate(row: Row) -> float | None:
    """Return the most hopeful of our estimates, over all the tolerances that were tried."""
    return min((r.caution for r in (row.ours, *row.our_curve) if r.caution is not None), default=None)


def verdict(row: Row) -> str:
    if math.isnan(row.theirs.cost):  # Only the error counts.
        aim = f"error {row.goal:g}"
    elif row.target is None:
        return ""
    else:
        aim = "no worse" if row.target == 1 else times(row.target, row.unit).removesuffix(" faster")
    return f"{aim}: met" if met(row) else f"{aim}: **missed**"


def comparison(row: Row) -> str:
    if math.isnan(row.ratio):
        return ""
    stopped = row.theirs.stopped if row.ratio >= 1 else row.ours.stopped
    text = "over " * stopped + times(row.ratio, row.unit) if row.accurate else "less accurate"
    return bold(text, row.ratio < 1 or not row.accurate)


def cells(row: Row) -> list[str]:
    estimate = least_estimate(row)
    return [
        *(row.feature, row.case, row.interface, row.theirs.setting),
        *(cost(row.theirs, row.unit), error(row.theirs), cost(row.ours, row.unit), error(row.ours)),
        "" if estimate is None else bold(digits(estimate), estimate < 1 / HONEST),
        *(comparison(row), verdict(row)),
    ]


def lines(record: Record) -> Iterator[list[str]]:
    yield from map(cells, record.rows)
    if record.failure:
        cause = f"**Failed:** {record.failure}".replace("|", "/")
        yield [record.benchmark, record.case, "", cause, *[""] * (len(COLUMNS) - 4)]


def heading(*columns: str) -> str:
    return line(*columns) + "\n" + "|---" * len(columns) + "|"


def summary(records: Sequence[Record]) -> str:
    rows = [row for record in records for row in record.rows]
    aimed = [row for row in rows if verdict(row)]
    estimates = [e for row in rows if (e := least_estimate(row)) is not None]
    failures = sum(bool(record.failure) for record in records)
    return (
        f"{sum(map(met, aimed))} of {len(aimed)} targets are met. The estimate of error is honest in "
        f"{sum(e >= 1 / HONEST for e in estimates)} of {len(estimates)} rows."
        + f" **Cases that failed to run: {failures}.**"
        * bool(failures)
    )


def write(records: Sequence[Record]) -> None:
    """Replace the generated part of the page. Rows are numbered by run if there are several."""
    runs = sorted({record.run for record in records})
    several = len(runs) > 1
    body = [line(*row, *[runs.index(r.run) + 1] * several) for r in records for row in lines(r)]
    notes = [f"Run {i}: {run}" if several else f"Measured {run}" for i, run in enumerate(runs, 1)]
    table = "\n".join([heading(*COLUMNS, *["Run"] * several), *body])
    before, _, rest = PAGE.read_text().partition(BEGIN)
    generated = "\n\n".join([summary(records), table, *notes])
    PAGE.write_text(f"{before}{BEGIN}\n{generated}\n\n{END}{rest.partition(END)[2]}")
