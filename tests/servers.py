"""Servers for tests and benchmarks. Each is started here, on loopback, and is ended by its own id."""

import json
import os
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx

BUCKET = "contracts"
_CLIENT = httpx.Client(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))

started = []
"""The server programs that the current test has started, so that tiers.py can check its marks."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


@contextmanager
def running(command, url, log, env=None):
    def answers():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return _CLIENT.get(url).status_code < 500

    started.append(command[0])
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=env) as process:
        try:
            wait_for(answers)
            yield process
        finally:
            process.terminate()


def s3_environment(endpoint):
    keys = {"AWS_ACCESS_KEY_ID": "dummy-key", "AWS_SECRET_ACCESS_KEY": "dummy-secret"}
    return keys | {"AWS_REGION": "us-east-1", "AWS_ENDPOINT_URL": endpoint}


@contextmanager
def minio(program, folder):
    address = f"127.0.0.1:{free_port()}"
    (folder / "data" / BUCKET).mkdir(parents=True)
    env = {"HOME": str(folder), "MINIO_ROOT_USER": "dummy-key", "MINIO_ROOT_PASSWORD": "dummy-secret"}
    env |= dict.fromkeys(("MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"), "off")
    command = [program, "server", "--address", address, folder / "data"]
    with running(command, f"http://{address}/minio/health/cluster", folder / "log", env):
        yield f"http://{address}"


@contextmanager
def rclone(program, folder):
    """An S3 server that takes a conditional write whether or not its condition holds."""
    address = f"127.0.0.1:{free_port()}"
    (folder / "data" / BUCKET).mkdir(parents=True)
    command = [program, "serve", "s3", "--addr", address, "--auth-key", "dummy-key,dummy-secret"]
    with running([*command, folder / "data"], f"http://{address}/", folder / "log", {"HOME": str(folder)}):
        yield f"http://{address}"


@contextmanager
def docker_registry(program, folder, **settings):
    address = f"127.0.0.1:{free_port()}"
    storage = {"filesystem": {"rootdirectory": str(folder / "data")}}
    (folder / "config.yml").write_text(
        json.dumps({"version": 0.1, "storage": storage, "http": {"addr": address}} | settings)
    )
    with running([program, "serve", folder / "config.yml"], f"http://{address}/v2/", folder / "log"):
        yield f"http://{address}"


@contextmanager
def nginx(program, folder, root, directives="gzip on; gzip_types *;", log="access.log", prefix=()):
    address = f"127.0.0.1:{free_port()}"
    folder.mkdir(exist_ok=True)
    temporary = " ".join(
        f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f" http {{ {temporary} access_log {folder / log};"
        f" server {{ listen {address}; root {root}; {directives} }} }}"
    )
    command = [*prefix, program, "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]
    with running(command, f"http://{address}/", folder / "log"):
        yield f"http://{address}"


@contextmanager
def symbolon_server(user, index, *arguments, **options):
    """Yields the process, with its `url` and the path of its `log`."""
    started.append("symbolon serve")
    log = user.cwd / f"serve-{os.urandom(4).hex()}.log"
    with (
        log.open("w") as output,
        user.start("serve", index, "--port", 0, *arguments, stderr=output, **options) as process,
    ):

        def announced():
            assert process.poll() is None, log.read_text()
            return re.search(r" at (http://\S+)", log.read_text())

        try:
            process.url, process.log = wait_for(announced)[1], log
            _CLIENT.get(f"{process.url}/health", timeout=60)
            yield process
        finally:
            process.terminate()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        if not self.server.script(self):
            self.reply(*self.usual())

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

    def usual(self):
        """What the folder, or the server behind this one, has to say."""
        if isinstance(source := self.server.source, str):
            done = _CLIENT.request(
                self.command, source + self.path, headers=dict(self.headers), content=self.body
            )
            dropped = ["content-encoding", "transfer-encoding"]
            if self.command != "HEAD":
                dropped.append("content-length")
            return (
                done.status_code,
                done.content,
                {key: value for key, value in done.headers.items() if key not in dropped},
            )
        file = source / urlsplit(self.path).path.lstrip("/")
        return (200, file.read_bytes()) if file.is_file() else (404,)

    def reply(self, status, body=b"", headers=()):
        self.send_response_only(status)
        for name, value in ({"content-length": len(body)} | dict(headers)).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
        return True

    def hang_up(self):
        self.close_connection = True
        return True


class Host(ThreadingHTTPServer):
    """Serves a folder, or stands before another server. `script(request)` may answer in its place."""

    request_queue_size = 64

    def __init__(self, source, script=lambda request: False, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.source, self.script, self.requests = source, script, []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def __exit__(self, *failure):
        self.shutdown()
        super().__exit__(*failure)
