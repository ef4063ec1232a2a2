import pytest

from tests.vision.bench import open_bench


@pytest.fixture
def bench(tmp_path):
    with open_bench(tmp_path / "state") as bench:
        yield bench
