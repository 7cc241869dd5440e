import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

# The first example of a kernel test compiles it, so there can be no deadline.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=20, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_sessionstart(session):
    """Before a run of the whole suite, fill numba's cache, so that no test's deadline covers a compile."""
    config = session.config
    is_whole_suite = config.args_source is not pytest.Config.ArgsSource.ARGS
    if is_whole_suite and not hasattr(config, "workerinput") and not config.option.collectonly:
        print("Compiling the kernels; the first time takes a few minutes.", flush=True)
        subprocess.run([sys.executable, "-m", "tests.compile_kernels"], cwd=config.rootpath, check=True)


@pytest.fixture
def eager_helpers(monkeypatch):
    """Share every kernel among the threads, however little work it has."""
    monkeypatch.setattr("subtractors.lanes.thread_pool._WORTH_SHARING", 1e-12)
