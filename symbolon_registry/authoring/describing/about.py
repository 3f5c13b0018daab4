"""What a manifest says about its artifact besides the name, in one shape for contracts and documents."""

from dataclasses import dataclass


@dataclass(frozen=True)
class About:
    title: str
    description: str
    license: str
    authors: list[str]
    requires: dict[str, list[str]]
    """What its implementations ask of the world. A document asks nothing."""
    form: str
    """`function`, `command line` or `document`."""
