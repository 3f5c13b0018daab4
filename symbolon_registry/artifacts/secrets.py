"""Recognising private keys and well-known forms of token in a file.

Only forms that are hardly ever anything else are listed, since a match stops a release.
"""

import codecs
import re
from collections.abc import Iterator

# Each pattern starts with a fixed text, which lets `re` skip through a large file.
_KEYS = (
    # PEM, OpenSSH and PGP, also inside a string. Code that merely names the header has no body after it.
    rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    rb"(?:[ \t\r]*\n|(?:\\{1,2}[rn])+[A-Za-z0-9+/]{2}|[^-]{0,100}?[A-Za-z0-9+/]{40})",
    # The same headers in base64, as Kubernetes keeps them: plain, RSA, EC and OpenSSH.
    rb"LS0tLS1CRUdJTiB(?:QUklWQVRFIEtFW|SU0EgUFJJVkFURS|FQyBQUklWQVRFI|PUEVOU1NIIFBSSV)",
    rb"---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\r?\n",
    rb"PuTTY-User-Key-File-\d: \w",
    rb"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    # A JSON Web Key is private if it has the member `d`, before or after `kty`.
    rb'"kty"[^{}]{0,4000}?"d"\s*:\s*"[\w-]{43}',
    rb'"d"\s*:\s*"[\w-]{43}[^{}]{0,4000}?"kty"',
)
_TOKENS = {
    "a Symbolon token": rb"symbolon_(?=[\w-]{0,42}[A-Z])[\w-]{43}(?![\w-])",
    "a GitHub token": rb"g(?:h[pousr]_[A-Za-z0-9]{36}|hs_\d+_eyJ[\w.-]{36}|ithub_pat_\w{50})",
    "a GitLab token": rb"gl(?:pat|oas|dt|rtr?|cbt|ptt|ft|imt|agent|wt|soat|ffct)-[\w-]{20}",
    "a GitLab runner's token": rb"GR1348941[\w-]{20}",
    "an AWS access key": rb"A[KS]IA(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}(?![A-Za-z0-9+/])",
    "an AWS secret key": rb"(?:aws_secret_access_key|AWS_SECRET_ACCESS_KEY)[\"' ]*[=:][\"' ]*"
    rb"(?![\w+/]{30}EXAMPLEKEY)[A-Za-z0-9+/]{40}",
    "an Azure storage key": rb"AccountKey=[A-Za-z0-9+/]{86}==",
    "an Azure client secret": rb"~(?<=[\w~.-]{3}\dQ~)(?<![\w~.-]{7})[\w~.-]{31,34}(?![\w~.-])",
    "a Google API key": rb"AIza[\w-]{35}(?![\w+/-])",
    "a Google client secret": rb"GOCSPX-[\w-]{28}",
    "a Google access token": rb"ya29\.[\w.-]{50}",
    "a Slack token": rb"x(?:ox[abeprs]|app)-\d+-[A-Za-z0-9-]{10}",
    "a Slack webhook": rb"hooks\.slack\.com/(?:services|workflows|triggers)/(?:\w+/){2,3}\w{20}",
    "a Stripe key": rb"[sr]k_live_[A-Za-z0-9]{20}",
    "a SendGrid key": rb"SG\.[\w-]{22}\.[\w-]{43}",
    "a PyPI token": rb"pypi-AgE[\w-]{50}",
    "an npm token": rb"npm_[A-Za-z0-9]{36}",
    "a Docker token": rb"dckr_[po]at_[\w-]{27}",
    "a DigitalOcean token": rb"do[opr]_v1_[a-f0-9]{64}",
    "a Hugging Face token": rb"hf_[A-Za-z0-9]{34}(?!\w)",
    "a Vault token": rb"hv[sbr]\.[\w-]{24}",
    "an Anthropic or OpenAI key": rb"sk-(?:(?:ant|proj|svcacct|admin)-[\w-]{40}|[A-Za-z0-9]{20}T3BlbkFJ)",
}
_BINARY_KEY = rb"(?s)\x30(?:[\x20-\x7f]|\x81.|\x82..)\x02\x01[\x00\x01\x03][\x02\x04\x30]"
"""How PKCS #1, #8 and #12 and SEC 1 start in DER: a sequence whose first member is a small version number."""


def secrets_in(content: bytes) -> Iterator[tuple[str, int]]:
    """Yield what kind of secret the file holds and on which line, for the first of each form."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # As PowerShell's `>` writes.
        content = content.decode("utf-16", errors="replace").encode()
    if re.match(_BINARY_KEY, content):
        yield "a private key", 1
    for pattern in _KEYS:
        if key := re.search(pattern, content):
            yield "a private key", content.count(b"\n", 0, key.start()) + 1
    for kind, pattern in _TOKENS.items():
        starts = (match.start() for match in re.finditer(pattern, content))
        if (start := next((each for each in starts if _starts_a_word(content, each)), None)) is not None:
            yield kind, content.count(b"\n", 0, start) + 1


def _starts_a_word(content: bytes, position: int) -> bool:
    """Whether no letter or digit comes just before, other than that of an escape such as `\\n` or `%3D`."""
    before = content[max(position - 3, 0) : position]
    is_joined = before[-1:].isalnum() and content[position : position + 1].isalnum()
    return not is_joined or bool(re.search(rb"(\\[nrt]|%[0-9A-Fa-f]{2})$", before))
