"""What a result of `prove` is stored under."""

from gate_check.base import digests
from gate_check.evidence import line_format
from gate_check.inputs.index import InputIndex
from gate_check.ledger.model import Gate, Ledger

# Stored keys cover these files, so the list must not change. `runners/file_roles.py` says what a
# test is.
TEST_LIKE_GLOBS = (
    "**/{test,tests,__tests__,spec,e2e,testdata,__snapshots__}/**",
    "{test_*,*_test.*,*_spec.*,*.test.*,*.spec.*,*Test.*,*Tests.*}",
    "**/{check,checks,verify,test,tests}{,[-_.]*}.{py,sh,js,mjs,cjs,ts}",
    "**/{conftest.py,pytest.ini,tox.ini,noxfile.py,setup.cfg,pyproject.toml}",
    "**/{package.json,Cargo.toml,Makefile,justfile,Rakefile,CMakeLists.txt}",
    "**/{pom.xml,build.gradle*,phpunit.xml*,.mocharc*}",
    "{jest,vitest,playwright,cypress}.config.*",
)


def of(ledger: Ledger, gate: Gate, files: InputIndex) -> str:
    """It holds for one definition and one set of tests."""
    tests = files.to_compare(ledger, ledger.protect or TEST_LIKE_GLOBS)
    return digests.of_values(line_format.definition(gate), tests.digest)
