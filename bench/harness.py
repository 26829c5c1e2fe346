"""What the benchmarks share. Import it before NumPy, as it prepares OpenBLAS."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# These would hold OpenBLAS to another processor's code. It reads them as it loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ROOT = Path(__file__).resolve().parent.parent


@contextmanager
def built(*packages: str) -> Iterator[Path]:
    """Yield a scratch folder with the programs of these Go packages in it."""
    with tempfile.TemporaryDirectory() as folder:
        paths = (f"./{package}" for package in packages)
        subprocess.run(["go", "build", "-o", folder, *paths], cwd=ROOT, check=True)
        yield Path(folder)


def command_line(description: str | None) -> argparse.ArgumentParser:
    """Return a parser whose help opens with a script's docstring, as it is laid out."""
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    """Start a Markdown table."""
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
