"""Faults that a scenario file injects between the simulated car and the stack."""
