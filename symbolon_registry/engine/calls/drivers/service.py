"""Calls a web service. `service_host.py` makes the requests, so one that hangs can be ended like any call."""

import sys
from functools import partial
from pathlib import Path

from symbolon_registry.engine.calls.drivers.driver import NewDriver
from symbolon_registry.engine.calls.drivers.hosted import CallChoice, HostedDriver
from symbolon_registry.engine.calls.drivers.program import Surroundings
from symbolon_registry.engine.hosts import python_host

_HOST = Path(python_host.__file__).with_name("service_host.py")


def service_driver(surroundings: Surroundings) -> NewDriver:
    implementation, python = surroundings.implementation, Path(sys.executable)
    argv = [str(python), "-P", "-s", str(_HOST), implementation.target]
    program = surroundings.program(argv, surroundings.root, [python], own_files=[_HOST])
    return partial(HostedDriver, program, implementation.label, CallChoice())
