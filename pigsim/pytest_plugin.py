"""The pytest plugin. It imports the rest of pigsim only when a test has its mark.

@pytest.mark.pigsim(MyCounter, expected_failures={"return": "it counts each id once"})
def test_counter(pigsim_check):
    pigsim_check()
"""

from collections.abc import Callable

import pytest

_MARK = (
    "pigsim(counter, tracks='perfect', expected_failures={}, cases=(), checks=(), tracker=None, "
    "seed=0): run the test once for each of pigsim's checks and each saved case, as pigsim_check"
)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", _MARK)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marks := list(metafunc.definition.iter_markers("pigsim")):
        from pigsim.pytest_checks import parametrize

        parametrize(metafunc, marks)


@pytest.fixture
def pigsim_check() -> Callable[[], None]:
    """One of pigsim's checks, or a saved case, as a function that fails the test if it must."""
    pytest.fail("pigsim_check needs the mark @pytest.mark.pigsim(COUNTER).", pytrace=False)
