"""Runs the commands with `--json`, one after another, as a user would."""

from tests.servers import Host
from tests.support import EXAMPLES, REFERENCE, flip_a_bit, mutant, write_contract, write_files

WORDS = "acme/words@1"
WRONG = REFERENCE.replace("len(words)", "1")


class Tour:
    """One user's way through the commands. Each step builds on those before it."""

    def __init__(self, user):
        self.user = user
        self.documents = []

    def __call__(self, *arguments, **options):
        self.documents.append(document := self.user.json(*arguments, **options))
        return document.get("result")


def take_tour(user):
    """Give the documents that were printed. `User.json` has held each to its command's result type."""
    run = Tour(user)
    write_files(user.cwd, {"right.py": REFERENCE, "wrong.py": WRONG, "impl/impl.py": REFERENCE})
    for step in (_drafts, _authoring, _publishing, _project, _evidence, _offers, _access, _store):
        step(run, user.cwd)
    return run.documents


def members_in(documents):
    """Name each member that has a value, with its type, such as `list: .result.contracts[].alias str`."""
    return {f"{each['command']}: {member}" for each in documents for member in _members(each, "")}


def _members(value, path):
    if path and value is not None:
        yield f"{path} {type(value).__name__}"
    if isinstance(value, list):
        for item in value:
            yield from _members(item, f"{path}[]")
    elif isinstance(value, dict):
        for name, member in value.items():
            # A name such as an alias or a key's id is a map's key, and no member.
            yield from _members(member, f"{path}.{name if name.isidentifier() else '*'}")


def _drafts(run, cwd):
    run("schema", run("init", "acme/blank")["path"])
    write_files(cwd, {"cases.csv": "text,words\none,1\none two,2\nthree,\n"})
    run("init", "acme/table", "--examples", "cases.csv", "--input", "text", "--output", "words")
    write_files(cwd, {"twice.py": "def twice(number: int) -> int:\n    return number * 2\n"})
    twice = run("init", "acme/twice", "--from", "twice.py:twice")["path"]
    run("fork", twice, "acme/twice", "--from", "twice.py:twice")


def _authoring(run, cwd):
    folder = write_contract(cwd, WORDS, files={"mutants/one.py": mutant("len(words)", "1")})
    for command in ("validate", "digest", "mutants", "doc", "harden"):
        run(command, folder, status=None)
    run("types", folder, "--language", "python")
    run("test", folder, "wrong.py:run", status=1)


def _publishing(run, cwd):
    run("keygen")
    run("index", "add", "acme", cwd / "index", "--user")
    run("index", "list")
    run("publish", "contracts/acme/words")
    run("push", WORDS, "--index", cwd / "mirror")
    run("push", "--all", "--from", "acme", "--index", cwd / "copy")
    for rule in ("allow-key", "revoke-key"):
        run("index", rule, "acme", f"ed25519:{'0' * 64}")
    run("index", "check", "acme")
    run("index", "log", "acme")
    run("search", "words")
    for command in ("pull", "show", "lineage"):
        run(command, WORDS)
    run("lineage", WORDS, "--mermaid")
    run("fork", WORDS, "acme/tokens")
    run("show", "acme/missing", status=1)


def _project(run, cwd):
    run("add", WORDS, "--impl", "right.py:run")
    for command in ("list", "allow", "sync", "build"):
        run(command)
    run("call", WORDS, '{"text": "one two"}')
    run("call", WORDS, '{"text": " "}', status=1)
    run("build", "--report-as", "checkout/production")
    run("test", "acme/words", "right.py:run", "--in-use")
    run("sync", "--all")
    run("build", "--all")
    examples = EXAMPLES + '{"input": {"text": "a b c"}, "output": {"words": 3}}\n'
    run("publish", write_contract(cwd, "acme/words@2", files={"examples.jsonl": examples}))
    run("diff", WORDS, "acme/words@2")
    run("yank", WORDS, "--reason", "superseded")
    run("outdated")
    run("update", "--dry-run")
    run("bundle", "export", "pins.bundle")
    run("bundle", "import", "pins.bundle")
    run("yank", WORDS, "--undo")
    run("remove", "acme/words")


def _evidence(run, cwd):
    run("impl-init", "impl", "--contract", WORDS)
    key = run("attest", WORDS, "impl", "--out", "passed.json")["key"]
    run("verify", "passed.json", "--trust", key)
    write_files(cwd, {"policy.toml": f'format = "symbolon.policy/1"\n[[trusted]]\nkey = "{key}"\n'})
    run("verify", "passed.json", "--policy", "policy.toml", "--contract", WORDS, "--impl", "impl")
    run("canary", "check", run("canary", "plant", WORDS, "for-builder")["record"], "impl")


def _offers(run, cwd):
    run("offer", "impl", "--as", "acme/counter")
    run("attest", WORDS, "acme/counter@1", "--publish")
    run("impls", WORDS, "--policy", "policy.toml")


def _access(run, cwd):
    token = run("token", "create", "--tokens", "tokens.json", "--namespace", "acme")
    run("token", "list", "--tokens", "tokens.json")
    run("token", "revoke", token["id"], "--tokens", "tokens.json")
    with Host(cwd / "index") as host:
        run("login", host.url, input=token["token"])
        run("logout", host.url)


def _store(run, cwd):
    for command in ("create", "verify", "restore"):
        run("backup", command, "home.backup")
    run("store", "list")
    run("store", "path")
    run("store", "gc", "--dry-run")
    flip_a_bit(min(path for path in (run.user.home / "store/archives").rglob("*") if path.is_file()))
    run("store", "verify", status=None)
    run("index", "remove", "acme")
