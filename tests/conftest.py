import shutil

import pytest
from hypothesis import HealthCheck, settings

# Before the imports, so that a failed assert in a helper shows its values.
pytest.register_assert_rewrite("tests.support", "tests.hook_calls", "tests.stored_records")

from tests.support import Sandbox  # noqa: E402

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture
def folder(tmp_path):
    """A project outside git, with a home of its own."""
    return Sandbox(tmp_path)


@pytest.fixture
def repo(folder):
    """A git repository with one commit, in which `app.txt` says `good`."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    folder.git("init", "-q", "-b", "main")
    folder.write("app.txt", "good\n")
    folder.commit()
    return folder
