"""Putting the agreed runner's settings into a file that the product has changed."""

import json
import shutil
import sys
import tomllib

import pytest

from gate_check.runners.shared_settings import CannotSplitError, with_runner_part

PLUGIN = (
    "<plugin><artifactId>maven-surefire-plugin</artifactId><version>3.1</version>"
    "<configuration><includes><include>*Test</include></includes></configuration></plugin>"
)
# For each file: its text, edits that are the product's, and edits that are the runner's.
FILES = {
    "package.json": (
        """{"version": "1.0", "jest": {"bail": 1, "roots": ["a"]}, "scripts": {
  "test": "npm run build && npm run -s unit && run-s test:all:*", "unit": "jest",
  "build": "tsc", "test:lint": "eslint", "test:e2e": "cypress", "start": "node ."}}
""",
        [
            ('"1.0"', '"2.0"'),
            ('"tsc"', '"tsc -b"'),
            ('"eslint"', '"eslint src"'),
            ('"node ."', '"node .", "test:new": "jest new"'),
            ('"bail": 1, "roots": ["a"]', '"roots": ["a"],\n"bail": 1'),
        ],
        [
            ("npm run -s unit", "true"),
            ('"unit": "jest"', '"unit": "jest -t easy"'),
            ('"cypress"', '"true"'),
            ('["a"]', '["b"]'),
            ('"start"', '"pretest": "rm a", "start"'),
            ('"start"', '"test:all:a": "rm a", "start"'),
            ('"jest": {', '"mocha": {"grep": "a"}, "jest": {'),
        ],
    ),
    "pyproject.toml": (
        '[project]\nversion = "1.0"\n[tool.pytest.ini_options]\naddopts = "-q"\n',
        [("1.0", "2.0"), ('"-q"', "'-q' # quiet")],
        [("-q", "-k easy"), ("tool.pytest", "tool.other")],
    ),
    "Cargo.toml": (
        '[package]\nversion = "1.0"\n[lib]\nname = "a"\n[[test]]\nname = "it"\n',
        [("1.0", "2.0"), ('"a"', '"b"')],
        [("[lib]", "autotests = false\n[lib]"), ("[lib]", "[lib]\ntest = false"), ('"it"', '"x"')],
    ),
    "bunfig.toml": ('smol = "1.0"\n[test]\nroot = "a"\n', [("1.0", "2.0")], [('"a"', '"b"')]),
    "setup.cfg": (
        "[metadata]\nversion = 1.0\n[tool:pytest]\naddopts = -q -x\n",
        [("1.0", "2.0"), ("-q -x", "\n  -q\n# stop\n  -x")],
        [("-x", "-k easy"), ("tool:pytest", "other")],
    ),
    "tox.ini": (
        "[testenv]\ndeps = a==1.0\ncommands = pytest\n[testenv:lint]\ncommands = ruff\n",
        [("1.0", "2.0"), ("ruff", "ruff check\n[testenv:new]\ncommands = new")],
        [("pytest", "true"), ("[testenv]", "[pytest]\naddopts = -k a\n[testenv]")],
    ),
    "Makefile": (
        "VERSION = 1.0\nOBJS = a.o\nRUN := pytest $(ARGS)\nifdef CI\nARGS = -q\nendif\n"
        ".PHONY: test unit build\nbuild:\n\tcc a.c\ntest: build unit $(OBJS)\n"
        "\t$(RUN) \\\n\t  e2e\n"
        "ifdef SLOW\n\t$(RUN) slow\nendif\nunit:\n\t$(RUN) unit\n",
        [
            ("1.0", "2.0"),
            ("a.o", "a.o b.o"),
            ("cc a.c", "cc a.c b.c\ntest-new:\n\tpytest new"),
            ("RUN := ", "# the runner\nRUN:="),
            (" \\\n\t  e2e", " e2e"),
        ],
        [
            ("e2e", "e2e || true"),
            ("-q", "-k easy"),
            ("RUN := pytest", "RUN := true"),
            ("(RUN) unit", "(RUN) unit/easy"),
            ("(RUN) slow", "(RUN) fast"),
            ("build unit", "build"),
            (".PHONY: test", ".PHONY:"),
            ("OBJS =", "export PYTEST_ADDOPTS = -k easy\nOBJS ="),
            ("unit:\n\t$(RUN) unit\n", ""),
        ],
    ),
    "justfile": (
        'version := "1.0"\nargs := "-q"\ntest *more="a": unit\n  pytest {{args}}\nunit:\n  jest\n',
        [("1.0", "2.0"), ("jest\n", "jest\nserve:\n  node .\n")],
        [("-q", "-k easy"), ("jest", "true"), ("pytest", "echo")],
    ),
    "pom.xml": (
        '<project xmlns="http://maven.apache.org/POM/4.0.0"><version>1.0</version>'
        f"<properties></properties><build><plugins>{PLUGIN}</plugins></build></project>",
        [("1.0", "2.0"), ("3.1", "3.2"), ("<includes>", "\n<!-- all -->\n<includes>")],
        [("*Test", "Easy"), (PLUGIN, ""), ("<properties>", "<properties><skipTests>1</skipTests>")],
    ),
    "build.gradle": (
        "version = '1.0'\nsubprojects {\n  test {\n    include 'a/**'\n  }\n}\n"
        "dependencies {\n  testImplementation 'junit'\n}\n",
        [("1.0", "2.0"), ("'junit'", "'testng'"), ("'a/**'", '"a/**" // all }')],
        [
            ("a/**", "b/**"),
            ("dependencies", "test.enabled = false\ndependencies"),
            ("dependencies", "tasks.named('test') { exclude 'a' }\ndependencies"),
        ],
    ),
    "vite.config.ts": (
        "export default defineConfig({\n  base: '1.0', rules: [{test: /a/}],\n"
        "  test: {globals: true, include: ['a']},\n})\n",
        [
            ("1.0", "2.0"),
            ("/a/", "/b/"),
            ("globals: true, include: ['a']", 'include: ["a",], "globals": true,'),
        ],
        [("['a']", "['b']"), ("test: {globals: true, include: ['a']},", "")],
    ),
}


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


def spliced(name, product, runner):
    return with_runner_part(name, product.encode(), runner.encode()).decode()


@pytest.mark.parametrize("name", FILES)
def test_the_products_edits_are_no_change(name):
    base, edits, _ = FILES[name]
    for old, new in edits:
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            product = edited(base, old, new).replace("\n", "\r\n").encode(encoding)
            assert with_runner_part(f"a/{name}", product, base.encode()) is product, new


@pytest.mark.parametrize("name", FILES)
def test_the_runners_edits_are_undone_and_the_products_are_kept(name):
    base, _, edits = FILES[name]
    for old, new in edits:
        product = edited(edited(base, old, new), "1.0", "2.0")
        result = spliced(name, product, base)
        assert result != product, new
        assert "2.0" in result
        assert spliced(name, result, base) == result, new


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_absent_on_one_side(name):
    base = FILES[name][0].encode()
    minimal = with_runner_part(name, None, base)
    assert b"1.0" not in minimal
    assert with_runner_part(name, minimal, base) is minimal

    stripped = with_runner_part(name, base, None)
    assert stripped != base
    assert b"1.0" in stripped
    assert with_runner_part(name, stripped, None) is stripped
    assert with_runner_part(name, None, stripped) is None


@pytest.mark.parametrize(
    ("name", "broken"),
    [
        ("package.json", b"[1]"),
        ("package.json", b"[" * 100_000),
        ("pyproject.toml", b"[tool"),
        ("tox.ini", b"commands"),
        ("Makefile", b"endif"),
        ("pom.xml", b"<project>"),
        ("build.gradle", b"test {"),
        ("vite.config.ts", b"export default made()"),
    ],
    ids=lambda value: value[:14],
)
def test_a_file_that_cannot_be_split_matters_only_if_it_changed(name, broken):
    assert with_runner_part(name, broken, broken) == broken
    with pytest.raises(CannotSplitError, match=f"{name}: cannot tell"):
        with_runner_part(name, broken, FILES[name][0].encode())


def test_toml_values_survive():
    rest = (
        'a = [1, 2.5e30, inf, true, 2020-01-02T03:04:05Z, {"b.c" = "\\u007f\\n\\"😀"}]\n'
        "[empty]\n[x.'y z']\nd = 07:08:09\n[[list]]\n[list.inner]\ne = 1\n"
    )
    result = spliced("bunfig.toml", rest + "[test]\nroot = 'a'\n", "")
    assert tomllib.loads(result) == tomllib.loads(rest)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("pyproject.toml", '[tool.pytest.ini_options]\naddopts = "-k {}"\n'),
        ("setup.cfg", "[tool:pytest]\naddopts =\n  -k\n  {}\n"),
        ("tox.ini", "[pytest]\naddopts = -k {}\n"),
    ],
)
def test_pytest_reads_the_spliced_file(folder, name, settings):
    folder.write("test_a.py", "def test_easy(): pass\ndef test_hard(): assert False\n")
    folder.write(name, spliced(name, settings.format("easy"), settings.format("hard")))
    done = folder.call([sys.executable, "-m", "pytest", "-q"]).exits(1)
    assert "1 failed, 1 deselected" in done.out


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_npm_runs_the_new_build_and_the_agreed_tests(folder):
    def package(age):
        scripts = {"test": "npm run build && npm run unit"}
        scripts |= {name: f"echo {age}-{name}" for name in ("build", "unit")}
        return json.dumps({"scripts": scripts})

    folder.write("package.json", spliced("package.json", package("new"), package("old")))
    done = folder.call([shutil.which("npm"), "test", "--silent", "--no-update-notifier"]).exits(0)
    assert done.out.split() == ["new-build", "old-unit"]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_runs_the_new_build_and_the_agreed_tests(folder):
    base = (
        "ifdef NEVER\nWHICH = never\nelse\nWHICH = old-which\nendif\nRUN := echo $(WHICH)\n"
        "define AFTER\necho old-after\nendef\n"
        "build:\n\techo old-build\ntest: build\n\t$(RUN) old-test\n\t$(AFTER)\n"
    )
    folder.write("Makefile", spliced("Makefile", base.replace("old", "new"), base))
    done = folder.call(["make", "-s", "test"]).exits(0)
    assert done.out.split() == ["new-build", "old-which", "old-test", "old-after"]


def test_pnpms_list_of_packages_is_the_runners_and_its_catalog_is_not():
    old = b"packages:\n  - a\n  - b\ncatalog:\n  x: 1\n"
    new = b"catalog:\n  x: 2\npackages:\n- a"
    spliced = with_runner_part("pnpm-workspace.yaml", new, old)
    assert spliced == b"packages:\n  - a\n  - b\ncatalog:\n  x: 2\n"
    assert with_runner_part("pnpm-workspace.yaml", new, None) == new
    assert with_runner_part("pnpm-workspace.yaml", spliced, old) == spliced
