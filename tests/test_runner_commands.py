"""What a check's command says about its tests."""

import random

import pytest

from gate_check.runners.commands import asks_for_no_tests, runs_tests, selection_varies, words


def is_test_file(word):
    return word.startswith(("tests/", "./tests/")) or word in ("./check.sh", "test.js")


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


RUN_TESTS = lines("""
    sh tests/run.sh
    bash -eu tests/run.sh
    ./check.sh
    python3.12 -u tests/t.py
    node test.js
    node --test
    python -m tests.x
    python -W error -m pytest -q
    .venv/bin/pytest -k 'a and b'
    cd x && env A=b uv run --with six pytest
    (cd web; CI=1 npx --yes vitest run) | tail -3
    coverage run -m unittest
    timeout 60 bundle exec rspec
    sh -c 'cd x && npm test'
    npm run test:unit
    npm --prefix web test
    pnpm -r test
    pnpm --filter web exec jest
    yarn jest
    bun test
    make -C lib check
    make clean test
    just test
    tox -e py311
    nox
    cargo +nightly test
    cargo nextest run
    go test ./...
    ./gradlew :app:test
    ./mvnw -q verify
    dotnet test
    python manage.py test
    npx playwright test
    mvn -DskipTests install && mvn test
    jest --passWithNoTests
    pytest -x test
""")
ONLY_READ = lines("""
    grep -r pytest tests/a.py
    test -f tests/a.py
    wc -l tests/a.py
    git diff --exit-code tests/a.py
    ruff check tests/a.py
    python -m mypy tests/a.py
    python -m py_compile tests/a.py
    npx prettier --check tests/a.js
    npx tsc -p tests/tsconfig.json
    yarn eslint tests/a.js
    npm run lint
    npm run lint:tests
    npm run build -- test
    npm install jest
    node --check test.js
    sh -n tests/run.sh
    echo 'npm test'
    true # pytest
    cargo check --tests
    go vet ./test
    make -C test
    python app.py tests/input.txt
    git stash list --list
""")
ASK_FOR_NONE = lines("""
    mvn -DskipTests package
    mvn package -Dmaven.test.skip=true
    ./gradlew build -x test
    cargo test --no-run
    cargo bench
    python -m pytest --co -q
    pytest --collect-only | grep test_a
    npx jest --listTests
    npm test -- --listTests
    go test -run '^$' ./...
    go test -run=^$ -bench .
    rspec --dry-run
""")
VARY = lines("""
    pytest --lf
    python -m pytest --testmon
    pytest --sw
    npx jest --onlyChanged
    jest -o
    ./node_modules/.bin/jest -o
    vitest run --changed=main
    jest --findRelatedTests a.js
    npx nx affected -t test
    pnpm --filter '...[main]' test
    pytest $(git diff --name-only)
""")


@pytest.mark.parametrize("command", RUN_TESTS + ONLY_READ + ASK_FOR_NONE + VARY)
def test_each_command_is_of_one_kind(command):
    assert asks_for_no_tests(command) == (command in ASK_FOR_NONE)
    assert selection_varies(command) == (command in VARY)
    assert runs_tests(command, is_test_file) == (command in RUN_TESTS + VARY)


def test_turning_the_skip_off_still_asks_for_tests():
    assert not asks_for_no_tests("mvn test -DskipTests=false")


def test_words_are_unquoted():
    command = """A="x y" pytest 'a b'.py c\\ d&&(echo "q\\"" ${B}) # no"""
    assert words(command) == ["A=x y", "pytest", "a b.py", "c d", "echo", 'q"', "${B}"]
    assert words(r"python tests\run.py 'open") == ["python", r"tests\run.py", "'open"]


def test_no_text_raises():
    chance = random.Random(1)
    pieces = [*" ".join(RUN_TESTS + ASK_FOR_NONE).split(), *"'\"`\\(){}|&;#\n", "''"]
    commands = [" ".join(chance.choices(pieces, k=chance.randrange(8))) for _ in range(1000)]
    for command in [*commands, "node " * 2000, "yarn " * 2000]:
        assert not (asks_for_no_tests(command) and runs_tests(command, lambda _: False))
        assert selection_varies(command) in (True, False)
