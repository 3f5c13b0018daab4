"""core/csv-to-records from its description alone, by regular expressions. `strict` is from version 2 on."""

import re


def rows_of(text, delimiter, strict):
    parting = re.escape(delimiter)
    field = re.compile(rf'(?:"((?:[^"]|"")*+)"|(?!")([^{parting}\n]*?))({parting}|\r?\n|\Z)')
    row, place = [], 0
    while place < len(text) or row:
        match = field.match(text, place)
        if not match:
            raise ValueError("a quoted field is not closed, or something follows it")
        quoted, bare, end = match.groups()
        if strict and '"' in (bare or ""):
            raise ValueError("a stray quote")
        row.append(bare if quoted is None else quoted.replace('""', '"'))
        place = match.end()
        if end != delimiter:
            if row != [""] or quoted is not None:
                yield row
            row = []


def records(request, strict):
    text = request["text"].removeprefix("\ufeff")
    header, *rows = list(rows_of(text, request["delimiter"], strict)) or [[]]
    if len(set(header)) < len(header) or (strict and "" in header):
        raise ValueError("a name is repeated or empty")
    if any(len(row) > len(header) or (strict and len(row) < len(header)) for row in rows):
        raise ValueError("a row has another length than the header")
    return {"records": [dict(zip(header, row + [""] * len(header), strict=False)) for row in rows]}


def lenient(request):
    return records(request, strict=False)


def strict(request):
    return records(request, strict=True)
