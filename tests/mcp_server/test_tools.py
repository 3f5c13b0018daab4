"""The server is run as a coding agent runs it, and the SDK's client checks each answer against its schema."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import anyio
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters

from symbolon_registry.mcp.answers import MAX_ANSWER_CHARACTERS, short_answer
from tests.offers.consumers import DIFFERENT
from tests.offers.publishers import offer
from tests.support import REFERENCE, write_contract, write_files

pytestmark = pytest.mark.slow

READING = {"search", "show", "doc", "lineage", "diff", "validate", "test", "harden", "build"}


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def __call__(self, tool, **arguments):
        reply = self.portal.call(self.client.call_tool, tool, arguments)
        answer = reply.structured_content
        assert (json.loads(reply.content[0].text), reply.is_error) == (answer, not answer["ok"])
        return answer


@contextmanager
def agent(user, *flags):
    command = ["-m", "symbolon_cli", "mcp", "--project", str(user.cwd), *flags]
    server = StdioServerParameters(command=sys.executable, args=command, cwd=user.cwd, env=user.environment())
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client)


def test_an_agent_goes_from_a_search_to_a_passing_build(symbolon):
    symbolon.publish()
    write_files(symbolon.cwd, {"impl.py": "def run(_): return {'words': 1}"})
    with agent(symbolon, "--allow-write") as call:
        assert set(call.tools()) == READING | {"init", "fork", "add"}
        (match,) = call("search", query="count words")["result"]["contracts"]
        assert call("show", ref=match["alias"])["result"]["title"] == "Count words"
        assert "## Properties" in call("doc", ref="acme/words")["result"]["markdown"]
        failed = call("test", ref="acme/words", impl="impl.py")
        assert (failed["error"]["code"], failed["passed_checks"]) == ("implementation_failed", 1)
        write_files(symbolon.cwd, {"impl.py": REFERENCE})
        assert call("add", ref="acme/words", impl="impl.py")["ok"]
        assert call("build")["passed_checks"] == 4
        fork = "./" + call("fork", ref="acme/words", id="acme/mine")["result"]["path"]
        assert len(call("lineage", ref=fork)["result"]["lineage"]) == 2
        assert call("diff", old="acme/words", new=fork)["result"]["callers"] == "compatible"
        assert call("validate", path=call("init", id="acme/new")["result"]["path"])["ok"]
        assert call("harden", ref=fork)["result"]["slips"] > 0


def test_no_argument_reaches_further_than_the_user_allowed(symbolon, tmp_path):
    outside = write_contract(tmp_path / "outside")
    (symbolon.cwd / "link").symlink_to(outside)
    inside = str(write_contract(symbolon.cwd))
    refused = [
        ("harden", {"ref": inside, "write": True}),
        ("test", {"ref": inside, "impl": "impl.py", "allow_network": True}),
        ("test", {"ref": inside, "impl": "http://127.0.0.1:9/"}),
        ("test", {"ref": inside, "impl": "link/reference/impl.py:run"}),
        ("test", {"ref": inside, "impl": f"python {outside}/reference/impl.py"}),
        ("doc", {"ref": "./link"}),
        ("validate", {"path": ".."}),
        ("show", {"ref": 7}),
    ]
    with agent(symbolon) as call:
        tools = call.tools()
        assert set(tools) == READING
        for tool in tools.values():
            assert (
                tool.input_schema["additionalProperties"]
                is tool.output_schema["additionalProperties"]
                is False
            )
        for tool, arguments in refused:
            assert call(tool, **arguments)["error"]["code"] == "usage", arguments
        for tool, said in [("init", "--allow-write"), ("publish", "no tool `publish`")]:
            with pytest.raises(MCPError, match=said):
                call(tool)


def test_the_typescript_sdk_waits_for_a_call_that_outlasts_its_timeout(symbolon, program):
    write_files(symbolon.cwd, {"impl.py": f"import time\ntime.sleep(5)\n{REFERENCE}"})
    client = [program("with-mcp-sdk"), program("node"), Path(__file__).with_name("client.cjs")]
    server = [sys.executable, "-m", "symbolon_cli", "mcp", "--project", symbolon.cwd]
    command = [*client, write_contract(symbolon.cwd), *server]
    seen = json.loads(subprocess.check_output(command, cwd=symbolon.cwd, env=symbolon.environment()))
    assert seen["slow"]["structuredContent"]["ok"]
    assert seen["shown"]["structuredContent"]["result"]["title"] == "Count words"
    assert seen["progress"][:2] == [2, 4]
    assert (seen["unknown"]["code"], "`search`" in seen["unknown"]["message"]) == (-32602, True)
    (harden,) = (tool for tool in seen["tools"] if tool["name"] == "harden")
    assert harden["inputSchema"]["properties"]["seconds"]["default"] < 60


def test_a_cancelled_call_ends_its_processes(symbolon, tmp_path):
    note = tmp_path / "pid"
    waiting = f"import os, time\nopen(n := '{note}~', 'w').write(str(os.getpid()))\nos.rename(n, n[:-1])\n"
    write_files(symbolon.cwd, {"impl.py": f"{waiting}time.sleep(999)"})
    arguments = {"ref": str(write_contract(symbolon.cwd)), "impl": "impl.py", "keyword": "examples"}

    async def cancel(client):
        with anyio.fail_after(50):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(client.call_tool, "test", arguments)
                while not note.exists():
                    await anyio.sleep(0.05)
                tasks.cancel_scope.cancel()
            while os.path.exists(Path("/proc", note.read_text())):
                await anyio.sleep(0.05)

    with agent(symbolon, "--no-sandbox") as call:
        call.portal.call(cancel, call.client)
        assert call("search", query="date")["ok"]


def test_a_long_contract_is_read_whole_in_pages(symbolon):
    lines = (json.dumps({"input": {"text": '"' * 50 + str(n)}, "output": {"words": 1}}) for n in range(200))
    folder = str(write_contract(symbolon.cwd, files={"examples.jsonl": "\n".join(lines)}))
    with agent(symbolon) as call:
        count = call("doc", ref=folder)["result"]["pages"]
        pages = [call("doc", ref=folder, page=page)["result"]["markdown"] for page in range(1, count + 1)]
        assert call("doc", ref=folder, page=count + 1)["error"]["code"] == "usage"
    assert count > 1
    assert "".join(pages) == symbolon.result("doc", folder)["markdown"]


def test_a_file_name_that_is_not_utf_8_still_gets_an_answer(symbolon):
    write_files(symbolon.cwd / os.fsdecode(b"caf\xe9"), {"symbolon.toml": ""})
    with agent(symbolon) as call:
        assert call("validate", path=".")["result"]["contracts"][0]["path"] == "caf\\udce9"


def test_code_is_tested_and_bound_as_it_is(symbolon):
    symbolon.publish()
    source = REFERENCE + "\ndef count(text):\n    return run({'text': text})\n"
    write_files(symbolon.cwd, {"impl.py": source})
    with agent(symbolon, "--allow-write") as call:
        for tool in ("test", "add"):
            assert call(tool, ref="acme/words", impl="impl.py:count", call="text")["ok"]
        assert call("build")["passed_checks"] == 4


def test_an_answer_has_the_first_failures_and_a_count_of_the_rest():
    problem = {"message": "m" * 9999, "input": {"text": "x" * 99_999}}
    checks = [{"status": "passed"}] * 300 + [{"status": "failed", "problems": [problem]}] * 200
    answer = short_answer({"checks": checks}, None, [])
    assert len(json.dumps(answer)) < MAX_ANSWER_CHARACTERS
    assert (answer["passed_checks"], len(answer["result"]["checks"])) == (300, 5)
    assert answer["omitted"]["result.checks"] == 195
    assert "input" not in answer["result"]["checks"][0]["problems"][0]


def test_a_difference_from_the_reference_fails_an_agents_test(symbolon):
    write_files(symbolon.cwd, {"impl.py": DIFFERENT})
    ref = str(write_contract(symbolon.cwd).relative_to(symbolon.cwd))
    symbolon("add", "-e", ref, "--impl", "impl.py")
    with agent(symbolon) as call:
        for answer in (call("test", ref=ref, impl="impl.py"), call("build", strict=False)):
            assert "differs from the reference" in answer["error"]["message"]


def test_an_agent_writes_and_implements_a_document(symbolon):
    write_files(symbolon.cwd, {"impl.py": "def count_words(text): return len(text.split())"})
    with agent(symbolon, "--allow-write") as call:
        path = call("init", id="acme/words", document=True)["result"]["path"]
        assert call("validate", path=f"{path}/index.md")["ok"]
        symbolon("publish", path)
        assert call("show", ref="acme/words")["result"]["parts"]["shout"] == "query"
        assert call("add", ref="acme/words", parts=["count-words"], impl="impl.py")["ok"]
        built = call("build")
        assert (built["passed_checks"], len(built["result"]["contracts"][0]["not_run"])) == (1, 3)
        assert call("harden", ref="acme/words")["error"]["code"] == "no_code"


def test_an_agent_builds_a_project_that_uses_an_offer(symbolon, sandbox):
    symbolon("keygen")
    symbolon.publish()
    offer(symbolon, index="local")
    symbolon("add", "acme/words", "--use", "ann/words")
    with agent(symbolon, "--allow-write") as call:
        assert call("add", ref="acme/words")["result"]["offers"]["pins"][0]["alias"] == "ann/words@1"
        assert call("build")["passed_checks"] == 4


def test_the_server_starts_only_in_a_project(symbolon, tmp_path):
    home = write_files(tmp_path / "ann", {"symbolon-project.toml": "", "notes/a": ""})
    env = {"HOME": str(home)}
    for place in ("/", tmp_path, home, home / "notes", symbolon.cwd):
        assert "--project" in symbolon("mcp", cwd=place, env=env, status=1).stderr
    symbolon("mcp", "--project", home, env=env, status=1)
    (symbolon.cwd / ".git").mkdir()
    symbolon.spawned("mcp", env=env)
