"""The programs, tasks and options that `commands.py` knows."""

SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
INTERPRETERS = SHELLS | {
    *("python", "py", "pypy", "node", "tsx", "ts-node", "bun", "deno", "ruby", "perl", "php"),
    *("lua", "pwsh", "powershell", "rscript", "julia", "elixir", "java", "source", "."),
}
# These run the command that follows their options.
WRAPPERS = {
    *("!", "if", "then", "else", "elif", "do", "while", "until", "env", "time", "exec", "command"),
    *("nice", "timeout", "nohup", "sudo", "xargs", "xvfb-run", "cross-env", "dotenv"),
    *("npx", "pnpx", "bunx", "uvx", "c8", "nyc"),
}
WRAPPERS_WITH_VERB = {
    *("uv", "poetry", "pipenv", "pdm", "hatch", "rye", "pixi", "pipx", "conda", "micromamba"),
    *("coverage", "bundle", "npm", "pnpm", "yarn", "bun", "deno"),
}
OPTIONS_WITH_VALUE = {
    *("-C", "-u", "-n", "-p", "-w", "-r", "-W", "-X", "-F", "-f", "-I", "-o", "--with", "--python"),
    *("--project", "--directory", "--package", "--group", "--extra", "--prefix", "--workspace"),
    *("--filter", "--dir", "--cwd", "--require", "--import", "--loader", "--source", "--env-file"),
    "workspace",
}
# For these programs, some of those options take none.
PLAIN_FLAGS = {
    "python": {"-u", "-I"},
    "pnpm": {"-r", "-w"},
    "mvn": {"-o", "-X"},
    "time": {"-p"},
    "xargs": {"-r"},
    "sh": {"-u"},
    "bash": {"-u"},
    "perl": {"-w"},
    "ruby": {"-w"},
}
RUNNERS = {
    *("pytest", "py.test", "unittest", "nose2", "doctest", "tox", "nox", "behave", "jest"),
    *("vitest", "mocha", "ava", "tap", "tape", "jasmine", "karma", "uvu", "rspec", "cucumber"),
    *("phpunit", "pest", "bats", "prove", "ctest", "gotestsum", "ginkgo", "busted"),
}
# These take the names of tasks.
TASK_TOOLS = {
    *("npm", "pnpm", "yarn", "bun", "deno", "turbo", "lerna", "nx", "ng", "make", "gmake", "just"),
    *("task", "rake", "invoke", "poe", "hatch", "pdm", "pixi", "rye", "mise", "composer", "ninja"),
    *("mvn", "mvnw", "gradle", "gradlew", "sbt", "ant", "lein", "bazel"),
}
# These take one verb, and then paths or filters.
VERB_TOOLS = {
    *("cargo", "go", "dotnet", "swift", "mix", "dart", "flutter", "zig", "cabal", "stack", "meson"),
    *("playwright", "rails", "manage.py", "django-admin", "react-scripts"),
}
TEST_TASK = r"(?:[\w:-]*[:_-])?(?:tests?|spec|e2e)(?:[:_-][\w:-]*)?|[\w:]*[a-z]Test|test[A-Z]\w*"
READING_TASK = r"(?i)lint|format|fmt|type|compile|build|classes"
OTHER_TEST_TASKS = {
    "make": {"check"},
    "npm": {"t"},
    "cargo": {"t", "nextest"},
    "mvn": {"verify", "package", "install"},
    "gradle": {"check", "build"},
}

NO_TESTS_OPTION = (
    r"-D(?:skipTests|maven\.test\.skip(?:\.exec)?)(?:=true)?|--exclude-task=(?:\S*:)?test"
    r"|--(?:no-run|collect-only|collectonly|co|fixtures|fixtures-per-test|setup-plan|setup-only)"
    r"|--(?:listTests|list-tests|list|dry-run|test-dry-run|cache-show)|--?list(?:=.*)?"
)
NO_GO_TEST = {"^$", "$^", "^$$", "-", "none", "NONE", "xxx", "XXX"}
VARYING_OPTIONS = {
    *("--lf", "--last-failed", "--sw", "--stepwise", "--sw-skip", "--stepwise-skip", "--picked"),
    *("--testmon", "--testmon-forceselect", "--onlyChanged", "--only-changed", "--onlyFailures"),
    *("--changed", "--changedSince", "--changedFilesWithAncestor", "--lastCommit", "--since"),
    *("--findRelatedTests", "--affected", "--only-failures", "--next-failure"),
}
