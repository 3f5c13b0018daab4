"""Serves a web service over JSON Lines: `python service_host.py URL`.

Each input is the body of a POST. A 2xx reply is the output, 400 or 422 is a refusal, and all else is a
breach. It runs confined and apart from the rest of Symbolon, so it uses only the standard library.
"""

import base64
import json
import sys
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib import request
from urllib.parse import quote, unquote_to_bytes, urlsplit

_MAX_BODY_BYTES = 16 * 2**20
_REFUSALS = (400, 422)


class _Service:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        host = parts.netloc.rpartition("@")[2]
        path, query = (quote(each, safe="%/:@!$&'()*+,;=?") for each in (parts.path, parts.query))
        self._url = parts._replace(netloc=host, path=path, query=query).geturl()
        self._headers = {"Content-Type": "application/json", "Accept": "application/json"}
        if parts.username or parts.password:
            login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            self._headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        # With no handler for redirects, no input goes to a place that the user did not name.
        self._opener = request.OpenerDirector()
        self._opener.add_handler(request.ProxyHandler())
        self._opener.add_handler(request.HTTPSHandler() if parts.scheme == "https" else request.HTTPHandler())

    def answer(self, body: bytes) -> bytes:
        """Return the line that replies to one input."""
        try:
            with self._opener.open(request.Request(self._url, body, self._headers)) as response:
                content = response.read(_MAX_BODY_BYTES + 1)
        except (OSError, HTTPException, ValueError) as error:
            return _line({"breach": f"gave no answer: {getattr(error, 'reason', error)}"})
        return _reply_to(response, content)


def _reply_to(response: HTTPResponse, content: bytes) -> bytes:
    status, text = f"{response.status} {response.reason:.60}", content.decode("utf-8-sig", errors="replace")
    if len(content) > _MAX_BODY_BYTES:
        return _line({"breach": f"answered with more than the limit of {_MAX_BODY_BYTES // 2**20} MiB"})
    if response.length:  # What is left of Content-Length. A `read` with a limit does not complain of it.
        return _line({"breach": f"answered {status}, and broke off before the end of the body"})
    if response.status in _REFUSALS:
        return _line({"error": _refusal(status, text)})
    if not 200 <= response.status < 300:
        sys.stderr.write(text[:2000])
        return _line({"breach": f"answered {status}"})
    try:
        json.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return _line({"breach": f"answered {status} with {text[:100]!r}, which is not JSON"})
    # It is passed on as it came, so that the engine holds it to strict JSON like any other reply.
    return b'{"output": %s}\n' % text.replace("\n", " ").replace("\r", " ").encode()


def _refusal(status: str, text: str) -> dict[str, Any]:
    """A refusal is a ValueError. A body of the form `{"error": {"type": ...}}` gives it its own class."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = None
    match body:
        case {"error": {"type": str(kind)}} if kind.isidentifier():
            return {"type": kind, "bases": ["ValueError"], "message": f"{status}: {text:.500}"}
    return {"type": "ValueError", "message": f"{status}: {text:.500}"}


def _line(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def main() -> None:
    service, replies = _Service(sys.argv[1]), sys.stdout.buffer
    replies.write(_line({"output": "loaded"}))
    replies.flush()
    for line in sys.stdin.buffer:
        replies.write(service.answer(line.rstrip()))
        replies.flush()


if __name__ == "__main__":
    main()
