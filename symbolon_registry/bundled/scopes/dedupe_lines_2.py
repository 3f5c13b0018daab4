from itertools import pairwise


def in_scope(request):
    """The rules do not say whether a word that starts with `-` can be OUT. A survivor covers rule 7."""
    return not any(word == "-o" and after.startswith("-") for word, after in pairwise(request["argv"]))
