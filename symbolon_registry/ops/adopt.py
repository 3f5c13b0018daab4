"""`init --examples` and `init --from`: make a contract of what exists, and vet it before it is written."""

import json
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from symbolon_registry.admission import VerdictCache, rejection
from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import Alias, ContractId, Digest
from symbolon_registry.authoring.adopting.blueprint import Blueprint, Omission
from symbolon_registry.authoring.adopting.columns import Columns
from symbolon_registry.authoring.adopting.from_code import CodeContract, CodeStudy
from symbolon_registry.authoring.adopting.from_table import contract_of_table
from symbolon_registry.authoring.adopting.models import summary
from symbolon_registry.authoring.adopting.parameters import CannotAdoptError
from symbolon_registry.authoring.adopting.reference import name_for_copy
from symbolon_registry.authoring.adopting.styles import style_for
from symbolon_registry.contract.layout import REQUIREMENTS, SCHEMAS
from symbolon_registry.engine.calls.probing import CodeFacts, Probe, SeenCall
from symbolon_registry.engine.grants import Access, Grants, Provenance
from symbolon_registry.engine.hosts.probe.environment import EnvironmentSecrets
from symbolon_registry.engine.hosts.probe.recorder import MOST_CALLS
from symbolon_registry.engine.implementation import Calling, Implementation, parse_implementation
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.purpose import Purpose
from symbolon_registry.environments.provided import is_provided
from symbolon_registry.environments.supply import PackageSupply
from symbolon_registry.ops.draft import Draft, require_free, schema_text
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.resolve import Candidate
from symbolon_registry.support.errors import UsageError
from symbolon_registry.support.observer import Observer


@dataclass(frozen=True, kw_only=True)
class Adoption(Draft):
    digest: Digest
    """The digest of the contract that was written."""
    input: str
    """The members of the input, with their types, as one line."""
    output: str
    """The same for the output."""
    examples: int
    """How many examples were written."""
    skipped: list[Omission]
    """The rows or calls that did not become examples."""


@dataclass(frozen=True, kw_only=True)
class TableAdoption(Adoption):
    any_of: int
    """With `--examples`: how many cases have several right answers. They are in a fixture, and not among
    the examples."""


@dataclass(frozen=True, kw_only=True)
class CodeAdoption(Adoption):
    implementation: str
    """With `--from`: the code that the contract was made from."""
    call: str
    """How that code is called, as `--call` spells it."""
    generated: int
    """How many of the examples have generated inputs, for want of recorded ones."""
    copied: list[str]
    """The source files that were copied into the contract."""
    packages: dict[str, str]
    """The version of each package that the code needs."""
    next: list[str]
    """The commands that harden the contract, and bind the code to it as an editable contract."""
    to_pin: list[str]
    """The commands that then release it, and pin the release in place of the folder."""


@dataclass(frozen=True)
class CodeSource:
    """The IMPL to make a contract of, how to run it, and the command whose calls of it are recorded."""

    implementation: str
    calling: Calling
    access: Access
    command: Sequence[str] = ()


def columns_of(*options: str | None) -> Columns:
    """Read the options that say what a table's columns mean, in the order that `Columns.parse` takes."""
    return Columns.parse(*options)


def from_table(
    engine: LazyEngine,
    verdicts: VerdictCache,
    name: Alias | ContractId,
    file: Path,
    columns: Columns,
    root: Path,
) -> TableAdoption:
    alias = name if isinstance(name, Alias) else name.at(1)
    target = require_free(root, alias)
    title = alias.id.partition("/")[2].replace("-", " ").capitalize()
    table = contract_of_table(file, columns, title)
    archive = _vetted(engine, verdicts, table.blueprint, alias)
    archive.unpack(target)
    adoption = _described(archive, target, table.blueprint, table.omissions)
    return TableAdoption(**vars(adoption), any_of=table.alternatives)


def from_code(
    project: ProjectFolder,
    packages: PackageSupply,
    engine: LazyEngine,
    verdicts: VerdictCache,
    name: Alias | ContractId,
    source: CodeSource,
    root: Path,
) -> CodeAdoption:
    """Nothing is written unless the contract is valid and the code itself passes it."""
    alias = name if isinstance(name, Alias) else name.at(1)
    target = require_free(root, alias)
    implementation = _python_implementation(source.implementation).called_with(source.calling)
    grants = Grants(Provenance.TYPED, source.access, project.known_root, project.home.folders)
    made, how = _study(engine, implementation, grants, source.command)
    _refuse_secrets(made)
    lock = _lock_for(packages, made.needs.packages)
    blueprint = replace(made.blueprint, other_files={**made.blueprint.other_files, **lock})
    archive = _vetted(engine, verdicts, blueprint, alias)
    _require_kept(engine, archive, implementation.called_with(Calling(how)), grants)
    archive.unpack(target)
    if len(blueprint.cases) > made.generated:
        engine.observer.warn(
            f"the examples hold recorded values; read {target} for secrets before publishing"
        )
    return CodeAdoption(
        **vars(_described(archive, target, blueprint, made.omissions)),
        implementation=implementation.label,
        call=how,
        generated=made.generated,
        copied=sorted(made.needs.files),
        packages=made.needs.packages,
        next=_commands(project, _next_steps(target, source, how, can_harden=bool(made.needs.files))),
        to_pin=_commands(project, [["publish", str(target)], ["add", alias]]),
    )


def _next_steps(path: Path, source: CodeSource, how: str, *, can_harden: bool) -> list[list[str]]:
    binding = ["--impl", source.implementation, *Calling(how).flags(), *source.access.flags()]
    hardening = [["harden", str(path), "--write"]] if can_harden else []
    return [*hardening, ["add", "--editable", str(path), *binding], ["build"]]


def _commands(project: ProjectFolder, steps: Sequence[Sequence[str]]) -> list[str]:
    return [shlex.join(["symbolon", *step, *project.flags()]) for step in steps]


def _python_implementation(spec: str) -> Implementation:
    implementation = parse_implementation(spec, Path.cwd())
    if not implementation.function or implementation.kind != "python":
        hint = "write it as `file.py:name` or `pkg.module:name`"
        raise UsageError(f"--from takes a Python function or class, and {spec} names none", hint=hint)
    return implementation


def _study(
    engine: LazyEngine, implementation: Implementation, grants: Grants, command: Sequence[str]
) -> tuple[CodeContract, str]:
    """Return the contract of some code, and the way in which it is called."""
    label, observer = implementation.label, engine.observer
    alias = name_for_copy(Path(implementation.target))
    with closing(engine.get().probe(implementation, grants, alias)) as probe:
        facts = probe.describe()
        style = style_for(facts, implementation.calling.call, label)
        if style.fault:
            raise CannotAdoptError(f"{label} cannot be called with JSON: {style.fault}")
        calls = _calls_of_command(probe, facts, command, observer) if command else []
        with observer.task(f"Trying {label}"):
            if (doctests := probe.doctests(facts)) is None:
                observer.warn(f"the doctests of {label} could not be run, so they give no examples")
            study = CodeStudy(probe, facts, str(implementation.function), style, observer)
            return study.contract([*(doctests or ()), *calls]), style.how


def _calls_of_command(
    probe: Probe, facts: CodeFacts, command: Sequence[str], observer: Observer
) -> list[SeenCall]:
    status, calls = probe.record(facts, command)
    ended = f"`{shlex.join(command)}` exited with status {status}"
    if status and not calls:
        raise CannotAdoptError(f"{ended}, and never called {probe.label}", hint="correct the command")
    if MOST_CALLS in Counter(call.process for call in calls).values():
        observer.warn(f"only the first {MOST_CALLS:,} calls were recorded, so later tests gave no examples")
    if status:
        observer.warn(f"{ended}; the examples say what the code does, which may not be what it should")
    elif not calls:
        observer.warn(
            f"no call of {probe.label} was seen; a Python started with -I, -E or -S is out of sight"
        )
    return calls


def _refuse_secrets(made: CodeContract) -> None:
    """The recorder keeps secrets out of the calls, but code that is given a variable can also read it."""
    secrets, blueprint = EnvironmentSecrets(), made.blueprint
    texts = {path: content.decode(errors="replace") for path, content in made.needs.files.items()}
    values = [[case.input, case.output, case.note] for case in blueprint.cases]
    texts["an example or a default"] = json.dumps([values, blueprint.inputs], ensure_ascii=False)
    for place, text in texts.items():
        if variable := secrets.variable_in(text):
            raise CannotAdoptError(
                f"{place} holds the value of {variable}, which is a secret and would be in the contract",
                hint=f"nothing was written; take it out, or unset {variable} if it is no secret",
            )


def _lock_for(supply: PackageSupply, packages: Mapping[str, str]) -> dict[str, bytes]:
    """Lock the packages at the versions that the code was seen with, unless every contract gets them."""
    requires = [f"{name}=={version}" for name, version in sorted(packages.items()) if not is_provided(name)]
    if not requires:
        return {}
    with supply.observer.task("Locking packages"):
        return {REQUIREMENTS: supply.cache.installer.lock(requires).dump()}


def _require_kept(
    engine: LazyEngine, archive: Archive, implementation: Implementation, grants: Grants
) -> None:
    with engine.observer.task(f"Testing {implementation.label}"):
        report = engine.get().test(
            Candidate(archive, own=True), implementation, grants, Purpose.cross_check()
        )
    report.require_finished()
    if problems := [problem for check in report.failures for problem in check.problems]:
        evidence = "".join(f"; {label}: {value:.200}" for label, value in problems[0].evidence().items())
        raise CannotAdoptError(
            f"{implementation.label} does not behave as its own copy does: {problems[0].message}{evidence}",
            hint="its results may change from run to run, or rest on its surroundings; nothing was written",
        )


def _vetted(engine: LazyEngine, verdicts: VerdictCache, blueprint: Blueprint, alias: Alias) -> Archive:
    """Add the JSON Schemas, and raise unless the contract is then valid."""
    files = blueprint.files(alias)
    with engine.observer.task("Vetting the new contract"):
        schemas = engine.get().generate_schemas(Archive.pack(files))
        archive = Archive.pack(files | {SCHEMAS[name]: schema_text(each) for name, each in schemas.items()})
        report = verdicts.report_on(Candidate(archive, own=True))
    if not report.ok:
        raise rejection(report, "the contract that this would make", "nothing was written")
    return archive


def _described(archive: Archive, path: Path, blueprint: Blueprint, skipped: list[Omission]) -> Adoption:
    return Adoption(
        archive.identity.alias,
        path,
        digest=archive.digest,
        input=summary(blueprint.inputs),
        output=summary(blueprint.outputs),
        examples=len(blueprint.cases),
        skipped=skipped,
    )
