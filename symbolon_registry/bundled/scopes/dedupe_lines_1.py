def is_plain(name, files):
    is_folder = name in (".", "..") or any(path.startswith(name + "/") for path in files)
    return 0 < len(name.encode()) <= 255 and "/" not in name and not is_folder


def in_scope(request):
    """Leave open what rule 7 lists, an OUT that looks like an option, and which of two faults is reported."""
    words, files = list(request["argv"]), request["files"]
    targets, sources, has_wrong_option = [], [], False
    while words:
        word = words.pop(0)
        if word == "-o" and words:
            targets.append(words.pop(0))
        elif not word.startswith("-"):
            sources.append(word)
        elif word != "-i":
            has_wrong_option = True
    if len(targets) > 1 or any(name.startswith("-") for name in targets):
        return False
    if (has_wrong_option or len(sources) > 1) and any(name not in files for name in sources):
        return False
    return all(is_plain(name, files) for name in targets + sources)
