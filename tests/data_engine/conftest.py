import subprocess
import sys

import pytest

from lanestack_cli.main import main


@pytest.fixture
def lanestack(monkeypatch, capfd):
    """Runs the command in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lanestack", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code or 0, *capfd.readouterr())

    return run
