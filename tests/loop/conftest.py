import pytest

from tests.loop.helpers import CHECK


@pytest.fixture
def job(repo):
    """A committed ledger whose one gate fails until `src/a` says `done`."""
    repo.write("src/a", "todo\n")
    repo.write("tests/t", "a test\n")
    repo.ledger("OWNS: src/**, tests/**\nPROTECT: tests/**", CHECK)
    repo.commit()
    return repo
