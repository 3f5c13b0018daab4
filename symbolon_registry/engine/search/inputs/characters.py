"""Characters that programs tend to treat differently from one another."""

import string
import sys

PRINTABLE = string.ascii_letters + string.digits + string.punctuation + " "
ODD_CHARACTERS = (
    "   \t\n\n\r\f\v\x1f\x7f\x00\x85\xa0\u2003\u2028\u200b\ufeff"  # Spaces, line ends and controls.
    "_-.,+'\"\\/0"
    "\xe9\xc9\xdf\u0130\u0131\u017f\u212a\u03c2\u01c5\ufb01\u0301"  # Case and normal forms go wrong on these.
    "\xb2\xbd\u0661\uff11"  # Digits to some methods, and not to others.
    "\u4e2d\u2019\u2013\U0001f600"
)
_LOOK_ALIKES = {" ": "\xa0\t\n\u2003", "\n": "\r\v\x85\u2028", "s": "\u017f\xdf", "k": "\u212a"}
_LOOK_ALIKES |= {"i": "\u0130\u0131", "-": "\u2013_", "'": '\u2019"', '"': "'\u201d", ".": ",", ",": ".;"}


def look_alikes(character: str) -> str:
    """Characters that a careless program takes for this one."""
    if character in string.digits:
        return chr(0x660 + int(character)) + chr(0xFF10 + int(character)) + "\xb2"
    wide = chr(ord(character) + 0xFEE0) if "!" <= character <= "~" else ""
    return _LOOK_ALIKES.get(character.lower(), "") + character.swapcase() + wide


def shifted(character: str, step: int) -> str:
    """The character `step` places on, or a plain one if that is no character that JSON can hold."""
    point = ord(character) + step
    return chr(point) if 0 <= point <= sys.maxunicode and not 0xD800 <= point <= 0xDFFF else "?"
