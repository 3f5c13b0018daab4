"""Splits a run into jobs, and has a worker carry out each."""
