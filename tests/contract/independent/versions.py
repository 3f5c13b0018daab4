"""core/semver-compare from its description alone, by sort keys and with no regular expression."""

import string


def identifiers(text):
    parts = text.split(".")
    if not all(part and set(part) <= set(string.ascii_letters + string.digits + "-") for part in parts):
        raise ValueError(f"{text!r} is no list of identifiers")
    return parts


def number(text):
    if not text.isdigit() or str(int(text)) != text:
        raise ValueError(f"{text!r} is no number")
    return int(text)


def key(version):
    rest, plus, build = version.partition("+")
    core, minus, prerelease = rest.partition("-")
    if plus:
        identifiers(build)
    major, minor, patch = map(number, identifiers(core))
    parts = identifiers(prerelease) if minus else []
    return (
        major,
        minor,
        patch,
        not parts,
        [(0, number(each)) if each.isdigit() else (1, each) for each in parts],
    )


def run(request):
    a, b = key(request["a"]), key(request["b"])
    return {"order": (a > b) - (a < b)}
