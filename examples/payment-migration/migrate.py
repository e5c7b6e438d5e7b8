"""Bring a payments database up to date: python3 migrate.py payments.db"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

MIGRATIONS = Path(__file__).parent / "migrations"


def migrate(database: sqlite3.Connection) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    due = [path for path in sorted(MIGRATIONS.glob("*.sql")) if int(path.name[:3]) > version]
    for path in due:
        database.executescript(
            f"BEGIN; {path.read_text()}; PRAGMA user_version = {int(path.name[:3])}; COMMIT;"
        )
    return len(due)


if __name__ == "__main__":
    with closing(sqlite3.connect(sys.argv[1])) as connection:
        print(f"applied {migrate(connection)} migrations")
