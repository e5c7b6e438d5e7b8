"""The output of RSpec."""

from gate_check.runners.reader import Counts, Reader, on


class Rspec(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._files_not_loaded: list[str] = []
        self._missing_files = 0

    @on(
        r"An error occurred while loading (.+)\.(?: - Did you mean\?)?"
        r"|While loading (.+) a `raise .*"
    )
    def _load_error(self, path: str, path_with_syntax_error: str) -> None:
        self._files_not_loaded.append(path or path_with_syntax_error)

    @on(r" +cannot load such file -- (.+)")
    def _missing(self, path: str) -> None:
        if self._files_not_loaded and path.endswith(self._files_not_loaded[-1].lstrip(".")):
            self._files_not_loaded.pop()  # the very file that was asked for
            self._missing_files += 1

    @on(r"(\d+) examples?, (\d+) failures?((?:, \d+ [a-z ]+)*)")
    def _summary(self, examples: str, failures: str, rest: str) -> None:
        # parallel_tests adds up its workers in a last line, which has no time before it.
        if not self.previous_line.startswith("Finished in "):
            return
        counts = Counts(rest)
        passed = int(examples) - int(failures) - counts["pending"]
        self.add(passed=passed, failed=int(failures), skipped=counts["pending"])
        for path in self._files_not_loaded:
            self.add_unloadable(path)
        errors = counts["error occurred outside of examples"]
        errors += counts["errors occurred outside of examples"]
        if errors > len(self._files_not_loaded) + self._missing_files:
            self.add_unloadable("")  # a hook of the whole suite
        self._files_not_loaded = []
        self._missing_files = 0

    @on(r"rspec \S+ # (.+)")
    def _failure(self, name: str) -> None:
        self.add_name(name)
