"""What colcon would install. The editable install of the other tests cannot show a file that is left out."""

import runpy
from pathlib import Path

import pytest

PACKAGES = sorted(path.parent for path in (Path(__file__).parents[1] / "src").glob("*/setup.py"))


@pytest.mark.parametrize("folder", PACKAGES, ids=lambda folder: folder.name)
def test_every_file_and_executable_is_installed(folder, monkeypatch):
    declared = {}
    monkeypatch.setattr("setuptools.setup", declared.update)
    monkeypatch.chdir(folder)
    runpy.run_path("setup.py")

    installed = set()
    data = declared.get("package_data", {})
    for package in declared["packages"]:
        for pattern in ["*.py", *data.get("", []), *data.get(package, [])]:
            installed |= set(Path(*package.split(".")).glob(pattern.replace("**", "*")))  # as on Ubuntu 22.04
    files = {path for path in Path(folder.name).rglob("*") if path.is_file() and "__pycache__" not in path.parts}
    assert files - installed == set()

    scripts = {line.split(" = ")[1] for line in declared.get("entry_points", {}).get("console_scripts", [])}
    nodes = {".".join(path.with_suffix("").parts) for path in files if "\ndef main(" in _source(path)}
    assert {f"{node}:main" for node in nodes if node.endswith((".node", ".main"))} == scripts


def _source(path):
    return path.read_text() if path.suffix == ".py" else ""
