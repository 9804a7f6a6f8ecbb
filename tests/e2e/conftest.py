import pytest

pytest.register_assert_rewrite("harness")

from harness import Weir  # noqa: E402


@pytest.fixture
def weir(tmp_path):
    """The binary in an empty folder."""
    bound = Weir(tmp_path)
    yield bound
    bound.close()


@pytest.fixture
def other_weir(tmp_path_factory):
    """The same in a second folder, for a run to compare with."""
    bound = Weir(tmp_path_factory.mktemp("other"))
    yield bound
    bound.close()
