"""Calls an export of a JavaScript or TypeScript module, which `node_host.mjs` serves under Node."""

import json
import os
from functools import partial
from pathlib import Path

from symbolon_registry.engine.calls.drivers.driver import NewDriver
from symbolon_registry.engine.calls.drivers.hosted import CallChoice, HostedDriver
from symbolon_registry.engine.calls.drivers.program import Surroundings
from symbolon_registry.engine.hosts import python_host
from symbolon_registry.engine.implementation import TYPESCRIPT, folder_with_package
from symbolon_registry.support.errors import GrantAdvice

_HOST = Path(python_host.__file__).with_name("node_host.mjs")


class NodeDriver(HostedDriver):
    def _load_advice(self, cause: str) -> str | None:
        if "Unknown file extension" in cause or "strip-only mode" in cause:
            return "run `npm install --save-dev tsx`; without it, Node must be one that can strip these types"
        # Node has found the package's folder, and takes an unreadable package.json for a missing one.
        if "Cannot find package '/" in cause:
            return GrantAdvice(
                "the sandbox hides a workspace's other members, and any package that a link leads to outside"
                " the project; give --allow-read its folder"
            )
        return None


def node_driver(surroundings: Surroundings, function: str, choice: CallChoice) -> NewDriver:
    implementation, node = surroundings.implementation, surroundings.find_program("node")
    target, folder, flags = implementation.target, implementation.folder, []
    if target.endswith(TYPESCRIPT) and (top := folder_with_package("tsx", folder, surroundings.node_root)):
        project = top if top.is_relative_to(surroundings.root) else surroundings.root
        flags = ["--import", "tsx"]
        folder = next((each for each in (folder, *folder.parents) if _holds_settings(each, project)), project)
    elif os.path.isabs(target):
        folder = surroundings.root
    # A name in a script that is given with `-e` is looked up from the working folder, and not from ours.
    script = f"import({json.dumps(_HOST.as_uri())}).then((host) => host.serve((name) => import(name)))"
    argv = [str(node), *flags, "--input-type=module", "-e", script, "--", target, function, choice.argument]
    program = surroundings.program(argv, folder, [node], own_files=[*_HOST.parent.glob("*.mjs")])
    return partial(NodeDriver, program, implementation.label, choice)


def _holds_settings(folder: Path, project: Path) -> bool:
    """tsx reads the tsconfig.json of its working folder."""
    return folder.is_relative_to(project) and (folder / "tsconfig.json").is_file()
