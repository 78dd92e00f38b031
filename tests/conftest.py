import gc
import os

import pytest
from hypothesis import HealthCheck, settings

import waycount as wc
from waycount._simd import dispatch

# Each new process would start BLAS threads, which spin for longer than most tests run.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=not os.environ.get("WAYCOUNT_FRESH_SEEDS"),
    print_blob=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("WAYCOUNT_EXAMPLES", "30")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def bytecode_for_new_processes(tmp_path_factory):
    """Where Python may write none beside the source, each new process would compile NumPy again."""
    with pytest.MonkeyPatch.context() as patch:
        if os.environ.get("PYTHONDONTWRITEBYTECODE"):
            patch.delenv("PYTHONDONTWRITEBYTECODE")
            patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        yield


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all the libraries that the tests import
    gc.set_threshold(100_000)  # the reference makes millions of tuples, and no cycles


@pytest.fixture(params=wc.backends())
def backend(request):
    before = wc.backend()
    dispatch.select(request.param)
    yield request.param
    dispatch.select(before)


@pytest.fixture
def eager_threads(monkeypatch):
    """Use threads even on small grids and few cores."""
    monkeypatch.setattr("waycount._base.threads.usable_cores", lambda: 4)
    monkeypatch.setattr("waycount._counting.driver.COLUMNS_PER_THREAD", 1)
    monkeypatch.setattr("waycount._counting.driver.COLUMNS_PER_THREAD_WITH_DIGITS", 1)
