"""`prove` works on a faithful copy, whatever git's settings and however the project is named."""

import shutil

import pytest

from tests.support import gate, posix_only

pytestmark = posix_only
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
ROT13 = "tr a-z n-za-m"


def verdicts(sandbox, *arguments):
    report = sandbox.run("prove", "--approve", "--json", *arguments).json
    return [proof["verdict"] for proof in report["proofs"]]


def change_the_rate(sandbox, name="cfg.dat"):
    """Commit a file, change it, and write one vacuous gate and one real one."""
    sandbox.git("config", "maintenance.auto", "false")  # it would write in `.git` after the commit
    sandbox.write(name, "rate=1\n")
    sandbox.commit()
    sandbox.write(name, "rate=2\n")
    sandbox.ledger(gate("G1", f"grep rate= {name}"), gate("G2", f"grep rate=2 {name}"))


@pytest.mark.parametrize(
    "setup",
    [
        "echo '* text=auto eol=crlf' >.gitattributes",
        "echo '* text=auto eol=crlf' >.git/info/attributes",
        "git config core.autocrlf true",
    ],
)
def test_the_base_has_the_line_ends_of_a_checkout(repo, setup):
    repo.sh(setup).exits(0)
    repo.write("cfg.dat", "rate=1\r\n")
    repo.commit()
    repo.write("cfg.dat", "rate=2\r\n")
    repo.ledger(gate("G1", r"od -c cfg.dat | grep -F '\r'"), gate("G2", "grep rate=2 cfg.dat"))
    assert verdicts(repo) == ["VACUOUS", "PROVEN"]


def use_filter(sandbox, smudge=ROT13):
    sandbox.write(".gitattributes", "*.dat filter=rot\n")
    sandbox.git("config", "filter.rot.clean", ROT13)
    sandbox.git("config", "filter.rot.smudge", smudge)


SMUDGES = {
    "plain": ROT13,
    "script-in-the-project": "sh rot.sh",
    "script-in-dot-git": 'sh "$(git rev-parse --git-dir)/keys/rot.sh" || cat',
    "reads-a-setting": 'tr a-z "$(git config rot.letters)"',
    "writes-to-dot-git": f'touch "$(git rev-parse --git-dir)/cache"; {ROT13}',
}


@pytest.mark.parametrize("smudge", SMUDGES.values(), ids=SMUDGES)
def test_the_users_filter_is_applied_and_leaves_dot_git_alone(repo, smudge):
    repo.write("rot.sh", ROT13)
    repo.write(".git/keys/rot.sh", ROT13)
    repo.git("config", "rot.letters", "n-za-m")
    use_filter(repo, smudge)
    change_the_rate(repo)
    before = repo.bytes_under(".git")
    assert verdicts(repo) == ["VACUOUS", "PROVEN"]
    assert repo.bytes_under(".git") == before


def test_the_attributes_are_those_of_the_base(repo):
    use_filter(repo)
    change_the_rate(repo)
    repo.write(".gitattributes", "*.dat -filter\n")
    assert verdicts(repo) == ["VACUOUS", "PROVEN"]


def test_a_filter_that_fails_proves_nothing(repo):
    use_filter(repo, "false")
    change_the_rate(repo)
    assert verdicts(repo, "--each-file") == ["INCONCLUSIVE", "INCONCLUSIVE"]


def test_a_submodule_has_its_own_attributes(repo):
    repo.git("init", "-q", "../library")
    library = repo.at("../library")
    library.write(".gitattributes", "*.dat text eol=crlf\n")
    library.write("cfg.dat", "rate=1\r\n")
    library.commit()
    repo.git("submodule", "add", "-q", library.root, "lib")
    repo.commit()
    repo.write("lib/cfg.dat", "rate=2\r\n")
    repo.ledger(gate("G1", r"od -c lib/cfg.dat | grep -F '\r'"), gate("G2", "grep =2 lib/cfg.dat"))
    assert verdicts(repo) == ["VACUOUS", "PROVEN"]


def test_a_missing_blob_proves_nothing(repo):
    change_the_rate(repo)
    blob = repo.git("rev-parse", "HEAD:cfg.dat").strip()
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert verdicts(repo) == ["INCONCLUSIVE", "INCONCLUSIVE"]


@pytest.fixture
def lfs(repo):
    repo.git("lfs", "install")
    repo.git("lfs", "track", "*.dat")
    change_the_rate(repo)
    return repo


@needs_lfs
def test_lfs_content_comes_from_the_local_store(lfs):
    before = lfs.bytes_under(".git")
    assert verdicts(lfs) == ["VACUOUS", "PROVEN"]
    assert lfs.bytes_under(".git") == before


@needs_lfs
def test_lfs_content_is_not_fetched_and_the_remedy_works(lfs):
    lfs.git("init", "-q", "--bare", "../remote.git")
    lfs.git("remote", "add", "origin", (lfs.base / "remote.git").as_uri())
    lfs.git("push", "-q", "origin", "main")
    shutil.rmtree(lfs.root / ".git/lfs/objects")
    out = lfs.run("prove", "--approve").exits(1).out
    assert "2 inconclusive" in out
    assert "`git lfs fetch --all`" in out
    lfs.git("lfs", "fetch", "--all")
    assert verdicts(lfs) == ["VACUOUS", "PROVEN"]


@pytest.mark.parametrize("when", ["before-init", "after-init"])
@pytest.mark.parametrize("default", ["GIT_DEFAULT_REF_FORMAT=reftable", "GIT_DEFAULT_HASH=sha256"])
def test_the_copy_has_the_refs_whatever_the_default_format(folder, default, when):
    name, value = default.split("=")
    if when == "before-init":
        folder.env[name] = value
    folder.git("init", "-q")
    folder.env[name] = value
    change_the_rate(folder)
    folder.git("tag", "v1")
    folder.ledger(gate("G1", "git describe --tags && grep rate=2 cfg.dat", "v1"))
    assert verdicts(folder) == ["PROVEN"]


@pytest.mark.parametrize(
    "path",
    [
        "{base}/link/app.txt",
        "{base}/above/project/app.txt",
        "'{base}/my link'/app.txt",
        r"{base}/my\ link/app.txt",
        "~/link/app.txt",
        "{base}/file-link",
    ],
)
def test_a_check_that_names_the_project_through_a_link_is_not_run(repo, path):
    for link in ("link", "my link", "home/link"):
        (repo.base / link).symlink_to(repo.root)
    (repo.base / "above").symlink_to(repo.base)
    (repo.base / "file-link").symlink_to(repo.root / "app.txt")
    repo.write("app.txt", "new\n")
    repo.ledger(gate("G1", "echo ruined >" + path.format(base=repo.base)))
    assert verdicts(repo) == ["INCONCLUSIVE"]
    assert repo.read("app.txt") == "new\n"


def test_a_variable_that_names_the_project_through_a_link_leads_into_the_copy(repo):
    (repo.base / "link").symlink_to(repo.root)
    repo.write("../link-two/app.txt", "other\n")
    repo.env["APP"] = f"{repo.base}/link/app.txt"
    repo.write("app.txt", "new\n")
    repo.ledger(gate("G1", f'grep other {repo.base}/link-two/app.txt && grep new "$APP"'))
    assert verdicts(repo) == ["PROVEN"]
