"""One check to a file: `check(machine)` gives its findings, and none where it does not apply."""
