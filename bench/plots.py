"""Plots of error against time: a panel for each case whose peers were searched at several errors."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from harness import ROOT, Row

ACROSS = 4
OURS, THEIRS = "#0b62a4", "#d9730d"


def draw(feature: str, rows: Sequence[Row]) -> None:
    rows = [row for row in rows if row.feature == feature and row.their_curve]
    if not rows:
        return
    down = math.ceil(len(rows) / ACROSS)
    figure = Figure(figsize=(2.6 * ACROSS, 1.9 * down + 0.6), layout="constrained")
    for place, row in enumerate(rows, 1):
        axes = figure.add_subplot(down, ACROSS, place)
        for curve, style in (
            (row.our_curve, {"label": "pounet", "color": OURS, "marker": "o"}),
            (row.their_curve, {"label": "fastest peer at each error", "color": THEIRS, "marker": "s"}),
        ):
            points = sorted((r.error, r.cost) for r in curve)
            axes.loglog([p[1] for p in points], [p[0] for p in points], markersize=4, **style)
        axes.axhline(row.goal or math.nan, color="grey", linestyle=":", label="error in the table")
        axes.set_title(row.case, fontsize=10)
        axes.tick_params(labelsize=8)
        for axis, span, limit in (
            (axes.xaxis, axes.get_xlim(), axes.set_xlim),
            (axes.yaxis, axes.get_ylim(), axes.set_ylim),
        ):
            limit(10 ** math.floor(math.log10(span[0])), 10 ** math.ceil(math.log10(span[1])))
            axis.set_major_locator(LogLocator(numticks=5))
            axis.set_minor_locator(NullLocator())
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.supxlabel("Seconds", fontsize=10)
    figure.supylabel("Error", fontsize=10)
    figure.savefig(ROOT / "docs" / "images" / f"error-time-{feature}.png", dpi=90)
