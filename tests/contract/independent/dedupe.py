"""core/dedupe-lines from its description alone. Where that leaves a choice, it makes an unusual one."""

import sys


def fail(status, reason):
    print(reason, file=sys.stderr)
    sys.exit(status)


def main(words):
    ignores_case, targets, sources = False, [], []
    while words:
        word = words.pop(0)
        if word == "-i":
            ignores_case = True
        elif word == "-o" and words and not words[0].startswith("-"):
            targets.append(words.pop(0))
        elif word.startswith("-") or sources:
            fail(2, f"wrong usage at {word!r}")
        else:
            sources.append(word)
    if len(targets) > 1 or "" in targets + sources:
        fail(64, "an empty name, or a second -o")
    try:
        with open(sources[0] if sources else 0, "rb") as source:
            content = source.read()
    except OSError as error:
        fail(1, error)
    firsts = {}
    for line in content.removesuffix(b"\n").split(b"\n") if content else []:
        firsts.setdefault(line.lower() if ignores_case else line, line + b"\n")
    try:
        with open(targets[0] if targets else 1, "wb") as target:
            target.writelines(firsts.values())
    except OSError as error:
        fail(73, error)


if __name__ == "__main__":
    main(sys.argv[1:])
