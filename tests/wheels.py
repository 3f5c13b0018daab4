"""Wheels that the tests build, and a package index on loopback that serves them."""

import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


def write_wheel(folder, name, version, files, *, requires=(), tag="py3-none-any"):
    about = f"{name}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    members = dict(files)
    members[f"{about}/METADATA"] = "\n".join(
        [*metadata, *(f"Requires-Dist: {each}" for each in requires), ""]
    )
    members[f"{about}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
    members[f"{about}/RECORD"] = "".join(f"{path},,\n" for path in [*members, f"{about}/RECORD"])
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path := folder / f"{name}-{version}-{tag}.whl", "w") as wheel:
        for member, content in members.items():
            wheel.writestr(member, content)
    return path


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.server.requests.append(self.path)
        del self.headers["If-Modified-Since"]  # It counts whole seconds, and tests are quicker.
        if self.path.endswith(".whl"):
            self.server.asked_for_wheel.set()
            self.server.may_send_wheels.wait(60)
        super().do_GET()

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True


class PackageIndex(ThreadingHTTPServer):
    """Clear `may_send_wheels` to hold every download up."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.folder, self.url, self.requests = folder, f"http://127.0.0.1:{self.server_port}", []
        self.asked_for_wheel, self.may_send_wheels = threading.Event(), threading.Event()
        self.may_send_wheels.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.may_send_wheels.set()
        self.shutdown()
        self.server_close()

    def add(self, name, version, files=None, **details):
        """Publish a wheel, by default of one module that has its `VERSION`. Returns its line for a lock."""
        files = files or {f"{name.replace('-', '_')}.py": f"VERSION = {version!r}\n"}
        wheel = write_wheel(self.folder / name, name.replace("-", "_"), version, files, **details)
        self.list_files(name)
        return f"{name}=={version} --hash=sha256:{sha256(wheel)}\n"

    def list_files(self, name, algorithm="sha256"):
        """With no `algorithm`, the links have no hash."""
        links = []
        for file in sorted((self.folder / name).glob("*-*")):
            fragment = algorithm and f"#{algorithm}={hashlib.new(algorithm, file.read_bytes()).hexdigest()}"
            links.append(f'<a href="{file.name}{fragment or ""}">{file.name}</a>')
        (self.folder / name / "index.html").write_text("\n".join(links))
