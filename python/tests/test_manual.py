import re
from pathlib import Path


def test_examples_run() -> None:
    manual = Path(__file__).parents[2].joinpath("docs", "python.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
