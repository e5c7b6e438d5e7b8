"""The checker's options, however they were read."""

from typing import NamedTuple


class CheckOptions(NamedTuple):
    """The defaults are what click gives for an option that is left out."""

    status: bool = False
    approve: bool = False
    reverify: bool = False
    jobs: int | None = None
    timeout: int | None = None
    shell: str | None = None
    cwd: str | None = None
    only: tuple[str, ...] = ()
    shard: tuple[int, int] | None = None
    strict: bool = False
    root: str | None = None
    scope: str | None = None
    as_json: bool = False
    junit: str | None = None
    files: tuple[str, ...] = ()


# The calls that agents make all day. They are looked up whole, and need not wait for click to load.
FAST_PATHS = {
    (): CheckOptions(),
    ("--approve",): CheckOptions(approve=True),
    ("--reverify",): CheckOptions(reverify=True),
    ("--status",): CheckOptions(status=True),
    ("--status", "--json"): CheckOptions(status=True, as_json=True),
    ("status",): CheckOptions(status=True),
}
