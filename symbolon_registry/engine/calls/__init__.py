"""Calling code with JSON, in another process."""
