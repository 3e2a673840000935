"""Puts the kafsim binary in the wheel as a script, so that installing it puts the command on the PATH."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags


class BinaryHook(BuildHookInterface[Any]):
    """WHEEL_BINARY and WHEEL_PLATFORM give a binary and its tag. Without them, Go builds one for this machine."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        platform = os.environ.get("WHEEL_PLATFORM") or next(iter(platform_tags()))
        name = "kafsim.exe" if platform.startswith("win") else "kafsim"
        self.scratch = tempfile.TemporaryDirectory()
        binary = os.environ.get("WHEEL_BINARY") or self.compile(Path(self.scratch.name, name))
        build_data.update(tag=f"py3-none-{platform}", pure_python=False, shared_scripts={binary: name})

    def compile(self, binary: Path) -> str:
        repository = Path(self.root).parent.parent
        if not shutil.which("go") or not (repository / "go.mod").exists():
            raise SystemExit("Building kafsim needs Go on the PATH and the whole repository. A wheel needs neither.")
        command = ["go", "build", "-trimpath", "-ldflags=-s -w", "-o", str(binary), "./cmd/kafsim"]
        subprocess.run(command, cwd=repository, env={**os.environ, "CGO_ENABLED": "0"}, check=True)
        return str(binary)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
