"""Functions of public libraries in two releases: some whose behaviour changed, and some that stayed.

Each has two ordinary calls, of which a contract is made. A changed one also has a `witness`: arguments on
which the two releases were seen to differ. The search never gets it. The list is model-labelled, and
`changes.py` confirms each entry by a direct call before it counts.
"""

import hashlib
from typing import NamedTuple


class Case(NamedTuple):
    package: str
    """On PyPI, or after `npm:` on npm."""
    old: str
    new: str
    function: str
    """`module:name` in Python. In JavaScript, the parameters and then the export, if it has a name."""
    calls: list[tuple]
    witness: tuple | None = None

    @property
    def name(self):
        return f"{self.package} {self.old} {self.new} {self.function}"


def case(release, function, first, second, *witness):
    """A call of one argument may be written as that argument."""
    first, second, *witness = (each if type(each) is tuple else (each,) for each in (first, second, *witness))
    return Case(*release.split(), function, [first, second], *witness)


CHANGED = [
    case("humanize 4.9.0 4.11.0", "humanize:naturalsize", 300, 3000000, 10**28),
    case("humanize 4.4.0 4.5.0", "humanize:ordinal", 1, 12, "inf"),
    case("inflection 0.3.1 0.4.0", "inflection:pluralize", "post", "box", "passerby"),
    case("inflection 0.3.1 0.4.0", "inflection:titleize", "man from town", "raiders_of_ark", "ana índia"),
    case("inflection 0.3.1 0.4.0", "inflection:singularize", "posts", "boxes", "passersby"),
    case("inflection 0.3.0 0.3.1", "inflection:pluralize", "post", "box", "human"),
    case("python-slugify 8.0.1 8.0.2", "slugify:slugify", "Hello World", "a b-c", "𝐚́́𝕒́"),
    case("validators 0.20.0 0.21.0", "validators:slug", "my-slug", "a1", "a_b"),
    case("isodate 0.6.1 0.7.2", "isodate:parse_time", "10:20:30", "08:15", "10:20:30.1234567"),
    case(
        "python-dateutil 2.8.1 2.8.2",
        "dateutil.parser:isoparse",
        "2020-01-02",
        "2020-01-02T03:04",
        "2020-01-02T03:0405",
    ),
    case(
        "python-dateutil 2.7.5 2.8.0",
        "dateutil.parser:isoparse",
        "2020-01-02",
        "2020-01-02T03:04:05",
        "2020-01-02T03:04:05,5",
    ),
    case(
        "semver 2.13.0 3.0.0", "semver:match", ("1.2.3", ">=1.0.0"), ("1.0.0", "<0.5.0"), ("1.0.0", "1.0.0")
    ),
    case("webcolors 1.8.1 1.9.1", "webcolors:hex_to_name", "#ffffff", "#000080", "#808080"),
    case("roman 3.1 3.2", "roman:toRoman", 4, 1990, 0),
    case("roman 3.1 3.2", "roman:fromRoman", "IV", "MCMXC", "N"),
    case("roman 4.2 5.1", "roman:fromRoman", "IV", "MCMXC", "iv"),
    case("wcwidth 0.2.8 0.2.9", "wcwidth:wcswidth", "abc", "コンニチハ", "a\u200db"),
    case("wcwidth 0.2.12 0.2.13", "wcwidth:wcwidth", "a", "コ", "\u1160"),
    case("tomli 1.2.3 2.0.0", "tomli:loads", "a = 1", '[t]\nb = "x"', "[a.b.c]\n[a]\nb.c.t=1"),
    case("tomli 2.3.0 2.4.0", "tomli:loads", "a = 1", '[t]\nb = "x"', 'a = "\\e"'),
    case("npm:ms 2.0.0 2.1.0", "text", "2 days", "10s", "1w"),
    case("npm:ms 2.1.0 2.1.1", "number", 60000, 5000, -60000),
    case("npm:ms 2.1.1 2.1.2", "text", "2 days", "10s", "-10.5h"),
    case("npm:bytes 3.0.0 3.1.0", "text:parse", "1kb", "2.5 MB", "1pb"),
    case("npm:bytes 3.0.0 3.1.0", "number:format", 1000, 5000000, 2**50),
    case("npm:escape-string-regexp 2.0.0 3.0.0", "text", "a.b", "1+1", "a-b"),
    case("npm:escape-string-regexp 3.0.0 4.0.0", "text", "a.b", "1+1", "a-b"),
    case("humanize 4.2.3 4.3.0", "humanize:intword", 100, 1200000, -1200000),
    case("humanize 4.4.0 4.5.0", "humanize:metric", (1500, "V"), (0.02, "A"), (1e28, "V")),
    case("humanize 4.14.0 4.15.0", "humanize:naturaldelta", 30, 7200, 170),
    case("humanfriendly 4.4.2 4.5", "humanfriendly:parse_size", "5 KB", "42", "1 ZB"),
    case("pathvalidate 3.2.1 3.2.2", "pathvalidate:sanitize_filename", "a:b.txt", "report.pdf", "CON.tar.gz"),
    case("npm:slugify 1.6.0 1.6.1", "text", "Hello World", "café", "ء"),
    case("npm:cookie 0.6.0 0.7.0", "text:parse", "a=1; b=2", "id=x%20y", 'a="1'),
    case("npm:camelcase 5.3.0 5.3.1", "text", "foo-bar", "Foo Bar", "a1b"),
    case("npm:strip-json-comments 3.0.0 3.0.1", "text", '{"a":1}//c', '{"b":2}', '"\\\\\\"/*a*/"'),
    case("npm:pluralize 7.0.0 8.0.0", "word:plural", "post", "box", "passerby"),
    case("npm:ms 1.0.0 2.0.0", "text", "2 days", "10s", "1" * 101),
    case("humanfriendly 4.4.2 4.5", "humanfriendly:format_size", 42, 5000, 10000000000000000000000),
    case(
        "isodate 0.6.1 0.7.2",
        "isodate:parse_datetime",
        "2020-01-02T10:20:30",
        "20210304T0815",
        "2020-01-02T10:20:30.1234567",
    ),
]

UNCHANGED = [
    case("humanize 4.9.0 4.11.0", "humanize:ordinal", 1, 12),
    case("humanize 4.9.0 4.11.0", "humanize:apnumber", 1, 12),
    case("humanize 4.9.0 4.11.0", "humanize:scientific", 1000, 0.3),
    case("inflection 0.3.1 0.4.0", "inflection:underscore", "DeviceType", "IOError"),
    case("inflection 0.3.1 0.4.0", "inflection:ordinalize", 1, 12),
    case("inflection 0.3.1 0.4.0", "inflection:dasherize", "a_b", "c"),
    case("packaging 23.1 23.2", "packaging.utils:canonicalize_version", "1.2.0", "2.0rc1"),
    case("packaging 21.3 22.0", "packaging.utils:canonicalize_name", "A_b", "c.d"),
    case("python-slugify 8.0.1 8.0.2", "slugify:smart_truncate", ("one two", 5), ("a b c", 3)),
    case("python-dateutil 2.8.1 2.8.2", "dateutil.easter:easter", 2020, 1999),
    case("semver 3.0.1 3.0.4", "semver:compare", ("1.2.3", "1.10.0"), ("1.0.0-rc.1", "1.0.0")),
    case("webcolors 1.10 1.11", "webcolors:normalize_hex", "#FFF", "#000080"),
    case("webcolors 1.10 1.11", "webcolors:hex_to_rgb", "#FFF", "#000080"),
    case("w3lib 2.1.2 2.2.0", "w3lib.html:remove_comments", "a <!-- b --> c", "d"),
    case("boltons 23.1.1 25.0.0", "boltons.strutils:camel2under", "BasicParse", "aB"),
    case("python-stdnum 1.17 1.18", "stdnum.luhn:is_valid", "78949", "7894"),
    case("npm:ms 2.1.2 2.1.3", "text", "2 days", "10s"),
    case("npm:bytes 3.1.1 3.1.2", "number:format", 1000, 5000000),
    case("npm:escape-string-regexp 1.0.4 1.0.5", "text", "a.b", "1+1"),
    case("npm:semver 5.7.0 5.7.1", "text:valid", "1.2.3", "v2.0.0-rc.1"),
]


def halves(cases):
    """Split by a fixed rule: in the order of the names' hashes, every other one is held out."""
    ordered = sorted(cases, key=lambda each: hashlib.sha256(each.name.encode()).digest())
    return {"tuning": ordered[::2], "held-out": ordered[1::2]}
