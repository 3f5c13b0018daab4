"""What uploads are vetted with. Its home is its own, so that nothing of the operator's vouches for one."""

import tempfile
import threading
from contextlib import ExitStack, closing
from pathlib import Path

from symbolon_registry.artifacts.names import Alias, ContractId, Digest
from symbolon_registry.config.home import Home
from symbolon_registry.config.tokens import Token
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.ops.offer_upload import AcceptedOffer, accept_offer
from symbolon_registry.ops.upload import AcceptedUpload, accept_upload
from symbolon_registry.session import Session
from symbolon_registry.support.errors import CancelledError, NoSandboxError
from symbolon_registry.support.parallel import cores


class Vetter:
    """Holds a session for uploads, with the `operator`'s settings for jobs and the sandbox."""

    def __init__(self, operator: Session, *, allow_packages: bool = False) -> None:
        self._allow_packages = allow_packages
        self._operator = operator
        self._lock = threading.Lock()
        self._resources = ExitStack()
        self._closed = False
        self._session = self._open()
        if not (support := self._session.engine.get().confinement).available:
            self.close()
            hint = "leave out --tokens to serve read-only"
            raise NoSandboxError(f"the server takes no writes without a sandbox: {support.reason}", hint=hint)

    def accept(self, index: FileIndex, alias: Alias, body: bytes, token: Token) -> AcceptedUpload:
        """Vet and release an upload."""
        session = self._sound_session()
        return accept_upload(session.resolver, session.admission, index, alias, body, token)

    def accept_offer(
        self, index: FileIndex, contract: Digest, name: ContractId, body: bytes, token: Token
    ) -> AcceptedOffer:
        """Test and list an offer."""
        session = self._sound_session()
        project, admission, engine = session.project, session.admission, session.engine
        return accept_offer(project, admission, engine, index, contract, name, body, token)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._resources.close()

    def _sound_session(self) -> Session:
        """The session is made anew if its supervisor or its folder is gone."""
        with self._lock:
            if self._closed:
                raise CancelledError("the server is stopping")
            if not (self._session.engine.get().is_sound and self._session.home.data.is_dir()):
                self._resources.close()
                self._session = self._open()
            return self._session

    def _open(self) -> Session:
        """The temporary folder is also the project, so that no real one has a say."""
        engine, enter = self._operator.engine, self._resources.enter_context
        home = Home.under(Path(enter(tempfile.TemporaryDirectory(prefix="symbolon-"))))
        jobs = engine.jobs or max(cores() - 1, 1)  # One core is left for reads.
        session = Session(
            engine.observer, home.data, home=home, offline=True, jobs=jobs, no_sandbox=not engine.sandboxed()
        )
        session.packages.offline = self._operator.packages.offline
        if not self._allow_packages:
            session.packages.refusal = "this server fetches packages only with --allow-packages"
        return enter(closing(session))
