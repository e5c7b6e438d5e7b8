import csv
from collections.abc import Iterable

from expenses.money import cents


def totals(lines: Iterable[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for number, (category, amount) in enumerate(csv.reader(lines), 1):
        try:
            found[category] = found.get(category, 0) + cents(amount)
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from error
    return found
