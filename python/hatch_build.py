"""The build hook that compiles the Go library into the wheel."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GoLibrary(BuildHookInterface[Any]):
    """Builds libpounet: in place for an editable install, and otherwise out of the tree."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        go = shutil.which("go")
        if go is None:
            raise RuntimeError("building pounet needs Go (https://go.dev/dl) and a C compiler")
        name = "libpounet" + {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
        self._scratch = tempfile.TemporaryDirectory()
        built = Path(self._scratch.name, name)
        flags = ["-buildmode=c-shared", "-buildvcs=false", "-ldflags=-s -w"]
        subprocess.run(
            [go, "build", *flags, "-o", built, "./python/libpounet"],
            cwd=self.root,
            env={**os.environ, "CGO_ENABLED": "1"},
            check=True,
        )
        if version == "editable":
            shutil.move(built, Path(self.root, "python", "pounet", name))
        else:
            build_data["force_include"][str(built)] = f"pounet/{name}"
        # With ctypes, one wheel serves every version of Python.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
