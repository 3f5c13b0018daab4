import pytest

from symbolon_registry.engine.jobs.job_run import JobRun


@pytest.fixture
def worker_jobs(monkeypatch):
    """The jobs for which the commands of this process have started a worker."""
    jobs, in_worker = [], JobRun.in_worker

    def counted(run, *arguments):
        jobs.append(run.job)
        return in_worker(run, *arguments)

    monkeypatch.setattr(JobRun, "in_worker", counted)
    return jobs
