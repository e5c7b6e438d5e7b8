"""When to stop running checks again because some of them missed files that another wrote."""

# Checks that write files with new names every time would otherwise go on for ever.
_MOST_ROUNDS = 5


class Reruns:
    """The rounds of one call."""

    def __init__(self) -> None:
        self._rounds = 0
        self._last_litter: set[str] = set()
        self.are_over = False

    def note(self, litter: set[str]) -> None:
        """Take in the files that a round has changed.

        Files that only follow from one another settle at least one in each round. So if the same
        ones change twice running, they hold something new every time, such as the date.
        """
        self._rounds += 1
        self.are_over = litter == self._last_litter or self._rounds >= _MOST_ROUNDS
        self._last_litter = litter
