"""The files, programs and libraries that the checks look at."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar, cast

Answer = TypeVar("Answer")

# The working folder is kept off the path, and what libraries print is kept out of the answer.
_ASK = """
import sys; sys.path[:] = filter(None, sys.path)
import importlib, json, os
answer = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
json.dump(getattr(importlib.import_module(sys.argv[1]), sys.argv[2])(), answer)
answer.close()
os._exit(0)
"""


class ProbeError(Exception):
    """A program or a probe gave no answer. The text is its cause, in one line."""

    def lacks(self, module: str) -> bool:
        return str(self) == f"ModuleNotFoundError: No module named '{module}'"


@dataclass(frozen=True, eq=False)
class Machine:
    root: Path = Path("/")
    environment: Mapping[str, str] = field(default_factory=os.environ.copy)
    patience_s: float = 60  # a first import of PyTorch from an SD card takes half of that

    @property
    def is_jetson(self) -> bool:
        """Of the two, a container sees only the second, unless the first is mounted."""
        return self.has("/etc/nv_tegra_release") or self.read("/sys/devices/soc0/family") == "Tegra"

    @property
    def is_container(self) -> bool:
        return self.has("/.dockerenv") or self.has("/run/.containerenv")

    @property
    def model(self) -> str:
        return self.read("/proc/device-tree/model")

    def path(self, name: str) -> Path:
        return self.root / name.lstrip("/")

    def has(self, pattern: str) -> bool:
        return bool(self.glob(pattern))

    def glob(self, pattern: str) -> list[str]:
        return sorted(f"/{path.relative_to(self.root)}" for path in self.root.glob(pattern.lstrip("/")))

    def read(self, name: str) -> str:
        """Empty where the file is absent or unreadable."""
        try:
            return self.path(name).read_text(encoding="utf-8", errors="replace").strip("\0 \n")
        except OSError:
            return ""

    def which(self, program: str) -> str | None:
        return shutil.which(program, path=self.environment.get("PATH", os.defpath))

    def ask(self, probe: Callable[[], Answer]) -> Answer:
        """Call a module's function in a process of its own, since a broken library can crash or hang its host."""
        return cast(Answer, json.loads(self.run(sys.executable, "-c", _ASK, probe.__module__, probe.__name__)))

    def run(self, *command: str) -> str:
        """The program's standard output."""
        try:
            result = subprocess.run(
                command,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=self.patience_s,
            )
        except subprocess.TimeoutExpired as error:
            raise ProbeError(f"no answer in {self.patience_s:g} s") from error
        except OSError as error:
            raise ProbeError(f"{command[0]}: {error.strerror}") from error
        if result.returncode < 0:
            raise ProbeError(f"it crashed ({signal.strsignal(-result.returncode)})")
        if result.returncode:
            raise ProbeError(_cause(result.stderr) or f"it ended with status {result.returncode}")
        return result.stdout


def _cause(stderr: str) -> str:
    """The first line of the last Python exception, whose further lines are advice, or else the last line."""
    _, traceback, rest = stderr.rpartition("Traceback (most recent call last):\n")
    lines = [line.strip() for line in rest.splitlines() if line and not line[0].isspace()] or [""]
    return lines[0 if traceback else -1]
