"""Searching for inputs on which some code differs from the reference."""
