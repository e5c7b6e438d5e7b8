"""Each check migrates a version 1 database with the real command, then looks at the result."""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from decimal import Decimal
from pathlib import Path

MIGRATE = Path(__file__).parent.parent / "migrate.py"
PAYMENTS = {
    "inv-1": "19.99",
    "inv-2": "0.29",
    "inv-3": "1200.00",
    "inv-4": "4.35",
    "refund-1": "-8.20",
}


def seed(database: sqlite3.Connection) -> None:
    database.execute(
        "CREATE TABLE payments "
        "(id INTEGER PRIMARY KEY, reference TEXT NOT NULL, amount REAL NOT NULL)"
    )
    database.executemany("INSERT INTO payments (reference, amount) VALUES (?, ?)", PAYMENTS.items())
    database.execute("PRAGMA user_version = 1")


def migrate(path: Path) -> str:
    return subprocess.run(
        [sys.executable, MIGRATE, path], check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()


def amounts(database: sqlite3.Connection, path: Path) -> str:
    migrate(path)
    found = dict(database.execute("SELECT reference, cents FROM payments"))
    for reference, amount in PAYMENTS.items():
        if found.get(reference) != Decimal(amount) * 100:
            sys.exit(f"{reference} was {amount}, and is now {found.get(reference)} cents")
    return f"{len(found)} payments kept their amounts"


def duplicates(database: sqlite3.Connection, path: Path) -> str:
    migrate(path)
    database.execute("INSERT INTO payments (reference, cents) VALUES ('inv-9', 100)")
    try:
        database.execute("INSERT INTO payments (reference, cents) VALUES ('inv-9', 100)")
    except sqlite3.IntegrityError:
        return "duplicate reference refused"
    sys.exit("inv-9 was charged twice")


def twice(database: sqlite3.Connection, path: Path) -> str:
    before = list(database.iterdump())
    migrate(path)
    once = list(database.iterdump())
    if once == before:
        sys.exit("the first run changed nothing")
    said = migrate(path)
    if list(database.iterdump()) != once:
        sys.exit("the second run changed the database")
    return f"second run {said}"


if __name__ == "__main__":
    check = {"amounts": amounts, "duplicates": duplicates, "twice": twice}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "payments.db")
        with closing(sqlite3.connect(file, isolation_level=None)) as connection:
            seed(connection)
            print(check(connection, file))
