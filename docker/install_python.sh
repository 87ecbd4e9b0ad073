#!/usr/bin/env bash
# Makes .venv beside a system's ROS, with the dependencies in pyproject.toml and any others that are given.
set -euo pipefail

python3 -m venv --system-site-packages .venv
.venv/bin/python - >.venv/requirements.txt <<'PYTHON'
import tomli

with open("pyproject.toml", "rb") as file:
    project = tomli.load(file)["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["cuda"]:
    if not requirement.startswith("ros-"):  # these wheels would hide the system's ROS
        print(requirement)
PYTHON
.venv/bin/python -m pip install --no-cache-dir --upgrade pip
# Humble and Jazzy are built for NumPy 1.
.venv/bin/python -m pip install --no-cache-dir --requirement .venv/requirements.txt 'numpy<2' "$@"
