"""What a failed S3 request means. The client gives the status and the store's answer only as text."""

import re
from dataclasses import dataclass
from typing import Self

from obstore import exceptions

from symbolon_registry.index.errors import AuthenticationError, NoIndexError, RefusedError, UnreachableError
from symbolon_registry.support.errors import SymbolonError, UnsupportedError

_LOGIN = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give `symbolon login INDEX` access-key:secret"
_RENEW = "AWS_SESSION_TOKEN has expired or belongs to other keys; get new credentials, or unset it"
_CREDENTIAL_HINTS = {
    **dict.fromkeys(("ExpiredToken", "InvalidToken", "InvalidTokenId", "TokenRefreshRequired"), _RENEW),
    **dict.fromkeys(("InvalidAccessKeyId", "SignatureDoesNotMatch"), _LOGIN),
    "RequestTimeTooSkewed": "this machine's clock is wrong; set it right",
}
_READ_DENIED = (
    "reading needs s3:GetObject and also s3:ListBucket, without which S3 says this of a file that is only"
    f" missing; if you gave no keys, {_LOGIN}"
)
_WRITE_DENIED = f"writing needs s3:PutObject; if you gave no keys, {_LOGIN}"
_UNREACHABLE = "check AWS_ENDPOINT_URL, AWS_REGION and the network; for a company's own CA, set SSL_CERT_FILE"


@dataclass(frozen=True)
class S3Failure:
    status: int
    """0 if there was no answer."""
    cause: str
    """The store's code if it gave one, since its full answer may name the access key."""
    explanation: str
    is_conflict: bool
    """Whether another writer came first."""

    @classmethod
    def of(cls, error: Exception) -> Self:
        text = str(error)
        status = re.search(r"status code: (\d{3})", text)
        code = re.search(r"<Code>(\w+)</Code>", text)
        message = re.search(r"<Message>([^<]{1,300})", text)
        cause = code[1] if code else text.partition("\n")[0][:300]
        explanation = f"{cause}: {message[1]}" if message else cause
        is_conflict = isinstance(error, (exceptions.AlreadyExistsError, exceptions.PreconditionError))
        return cls(int(status[1]) if status else 0, cause, explanation, is_conflict)

    @property
    def is_definite(self) -> bool:
        """Whether the store said no, and would say so again."""
        may_pass = self.is_conflict or self.status in (408, 429) or self.cause == "RequestTimeout"
        return (400 <= self.status < 500 and not may_pass) or self.cause == "NotImplemented"

    def translated(self, url: str, path: str, *, writing: bool = False) -> SymbolonError:
        if self.cause == "NoSuchBucket":
            return NoIndexError(f"the bucket of {url} does not exist", hint="create it, or correct the URL")
        if self.cause in _CREDENTIAL_HINTS or self.status in (401, 403):
            hint = _CREDENTIAL_HINTS.get(self.cause, _WRITE_DENIED if writing else _READ_DENIED)
            return AuthenticationError.at(url, f"{url}/{path}: access is refused ({self.cause})", hint)
        if not writing:
            return UnreachableError(f"{url}/{path} could not be read: {self.cause}", hint=_UNREACHABLE)
        if self.cause == "NotImplemented":
            return no_conditional_writes(f"{url} takes no conditional writes")
        return RefusedError(f"{url}/{path}: the write was refused ({self.explanation})")


def no_conditional_writes(message: str) -> UnsupportedError:
    hint = (
        "without conditional writes, publishers overwrite each other; use a store that has them, or a folder"
    )
    return UnsupportedError(message, hint=hint)
