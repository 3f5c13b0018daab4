"""`mutants`: find which checks kill which mutant."""

from dataclasses import dataclass

from symbolon_registry.admission import Admission
from symbolon_registry.artifacts.names import Ref
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.report import KillMatrix
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.support.errors import InvalidContractError
from symbolon_registry.support.hints import about_contract


@dataclass(frozen=True)
class MutantsResult(KillMatrix):
    @property
    def error(self) -> InvalidContractError | None:
        return InvalidContractError(str(self.problems[0]), problems=self.problems) if self.problems else None


def mutants(project: ProjectFolder, admission: Admission, engine: LazyEngine, ref: Ref) -> MutantsResult:
    contract = admission.runnable(project.locate(ref))
    with engine.observer.task("Running the spec against each mutant"), about_contract(ref):
        return MutantsResult(**vars(engine.get().mutants(contract)))
