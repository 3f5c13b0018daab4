"""Every case on which a check failed, in a form that another run's cases can be matched against."""

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import Any

FINGERPRINT_LENGTH = 4
"""In characters, of 6 bits each. A new case passes for one of 1,000 known ones once in 16,000 times."""


@dataclass(frozen=True)
class FailingCase:
    fingerprint: str
    """Of its inputs, and the implementation's answers to them."""
    symptom: str
    """A fingerprint of the way in which it failed, such as which assertion. Other inputs can share it."""
    input: Any
    actual: dict[str, Any]
    """The last input of the case, and the answer to it."""
    expected: dict[str, Any] | None = None
    """The reference's answer, if it was asked."""
    is_fixed: bool = True
    """Any implementation gets this input. One that the code itself led to may be gone after any edit."""


@dataclass(frozen=True)
class CaseList:
    inputs: str
    """A fingerprint of all the inputs that were tried, failing or not."""
    failing: list[FailingCase]
    is_complete: bool = True


def fingerprint(*values: object) -> str:
    """Hash JSON values. A float counts to 9 digits, since its last ones vary from machine to machine."""
    rounded = json.loads(json.dumps(values), parse_float=lambda text: f"{float(text):.9g}")
    digest = hashlib.sha256(json.dumps(rounded, sort_keys=True).encode()).digest()
    return base64.urlsafe_b64encode(digest).decode()[:FINGERPRINT_LENGTH]


def lasting(answer: dict[str, Any]) -> dict[str, Any]:
    """Drop the words of a breach, which name lines and paths that change with every edit."""
    return {"breach": None} if "breach" in answer else answer


def form_of(answer: dict[str, Any]) -> str:
    """Say whether an answer is an output, a breach, or which exception."""
    return str(answer.get("raises") or next(iter(answer)))
