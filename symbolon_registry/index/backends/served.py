"""An index over HTTP. Any web host serves for reading; `symbolon serve` also takes writes."""

from typing import TYPE_CHECKING

from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.index.backends.file_index import FileIndex, list_of
from symbolon_registry.index.backends.web import WebFiles
from symbolon_registry.index.errors import ReadOnlyIndexError
from symbolon_registry.index.http.server_api import ServerApi
from symbolon_registry.index.layout import KEYS_ROUTE, LOG_ROUTE, USAGE_ROUTE, release_route
from symbolon_registry.index.log.access import LogAccess
from symbolon_registry.index.protocol import Publication
from symbolon_registry.store.cache import Cache
from symbolon_registry.support.strict_json import dump_json

if TYPE_CHECKING:
    from symbolon_registry.index.backends.file_offers import FileOffers
    from symbolon_registry.index.key_records import KeyRule
    from symbolon_registry.index.records import Publisher
    from symbolon_registry.index.usage_records import UsageReport


class ServedIndex(FileIndex):
    def __init__(self, files: WebFiles, cache: Cache, log: LogAccess | None = None) -> None:
        super().__init__(files, cache, log)
        self._web = files
        self._server = ServerApi(files.url, files.transport, files.authorization)

    def require_writable(self) -> None:
        if self._server.info is None:
            self._web.require_writable()
        if self._server.info.get("writable") is not True:
            hint = "its operator turns writes on with `symbolon serve INDEX --tokens FILE`"
            raise ReadOnlyIndexError(f"the server at {self.url} is read-only", hint=hint)

    def offers_for(self, contract: Digest) -> "FileOffers":
        from symbolon_registry.index.backends.served_offers import ServedOffers

        return ServedOffers(self, contract, self._server)

    def publish(self, publication: Publication) -> bool:
        from symbolon_registry.index.http.uploads import Upload

        self.require_writable()
        lacking = [each for each in publication.ancestors if not self.has_archive(each.digest)]
        strength = publication.report.get("strength")
        body = Upload(publication.archive, lacking, publication.signatures, strength).encode()
        alias = publication.archive.identity.alias
        _, is_new = self._server.upload(release_route(alias), body, f"vet {alias}")
        self.log.remember(list_of(alias.id))
        return is_new

    def yank(self, alias: Alias, reason: str | None, publisher: "Publisher | None" = None) -> None:
        self.require_writable()
        self._server.yank(release_route(alias), reason)
        self.log.remember(list_of(alias.id))

    def start_log(self) -> None:
        self._require_route("keys", "rules about keys")
        if not ((log := self.log.open()) and log.has_started):
            self._server.upload(LOG_ROUTE, b"", "start its log")

    def add_key_rule(self, rule: "KeyRule") -> None:
        self._require_route("keys", "rules about keys")
        self._server.upload(KEYS_ROUTE, dump_json(rule.to_json()), "take the rule")

    def report_usage(self, report: "UsageReport") -> None:
        self._require_route("usage", "reports")
        self._server.upload(USAGE_ROUTE, dump_json(report.to_json()), "take the report")

    def _require_route(self, feature: str, what: str) -> None:
        self.require_writable()
        if (self._server.info or {}).get(feature) is not True:
            hint = "ask its operator to upgrade Symbolon"
            raise ReadOnlyIndexError(f"the server at {self.url} is too old to take {what}", hint=hint)
