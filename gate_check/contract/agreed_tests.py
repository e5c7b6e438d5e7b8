"""Which files are a ledger's tests."""

from gate_check.base import digests
from gate_check.evidence import line_format
from gate_check.inputs.index import InputIndex
from gate_check.ledger.model import Gate, Ledger

# Without PROTECT:, these are taken to be the tests and what runs them.
DEFAULT_GLOBS = (
    "**/{test,tests,__tests__,spec,e2e,testdata,__snapshots__}/**",
    "{test_*,*_test.*,*_spec.*,*.test.*,*.spec.*,*Test.*,*Tests.*}",
    "**/{check,checks,verify,test,tests}{,[-_.]*}.{py,sh,js,mjs,cjs,ts}",
    "**/{conftest.py,pytest.ini,tox.ini,noxfile.py,setup.cfg,pyproject.toml}",
    "**/{package.json,Cargo.toml,Makefile,justfile,Rakefile,CMakeLists.txt}",
    "**/{pom.xml,build.gradle*,phpunit.xml*,.mocharc*}",
    "{jest,vitest,playwright,cypress}.config.*",
)


def globs_of(ledger: Ledger) -> tuple[str, ...]:
    return ledger.protect or DEFAULT_GLOBS


def proof_key(ledger: Ledger, gate: Gate, files: InputIndex) -> str:
    """What a result of `prove` is kept under. It holds for one definition and one set of tests."""
    tests = files.to_compare(ledger, globs_of(ledger))
    return digests.of_values(line_format.definition(gate), tests.digest)
