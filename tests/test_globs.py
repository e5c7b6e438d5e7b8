import pytest

from gate_check.base import globs

PATHS = sorted(
    [
        "a.py",
        "src/a.py",
        "src/b.js",
        "src/x/c.py",
        "src/x/y/a.py",
        "src2/a.py",
        "src.py",
        "b/src/z",
        "src/.h",
    ]
)


@pytest.mark.parametrize(
    "glob",
    [
        "src",
        "src/",
        "src/**",
        "src/*.py",
        "src/**/*.py",
        "**/a.py",
        "src/?.js",
        "**/src/**",
        "src/[ab].*",
        "src/[!a].*",
        "./src/x",
        "s*/a.py",
        "src/**/y/**",
    ],
)
def test_globs_match_as_git_does(repo, glob):
    for path in PATHS:
        repo.write(path, "")
    by_git = repo.git("ls-files", "--others", f":(glob){glob}").split()
    assert globs.matching(PATHS, *globs.split(glob)) == by_git


def test_many_stars_do_not_hang():
    assert globs.matching(["a" * 200, "/".join("a" * 60)], *globs.split("*a" * 40 + "*b")) == []
    assert globs.matching(["/".join("a" * 60)], *globs.split("**/a/" * 25 + "b")) == []
