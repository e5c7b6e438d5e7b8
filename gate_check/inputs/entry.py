"""A file's entry in a listing: its git mode, a space and its blob id, as in `100644 e69de29...`.

An entry is a plain string because a listing holds one for every file of a worktree.
"""

FILE_MODE = "100644"
EXECUTABLE_MODE = "100755"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"


def format_entry(mode: str, blob: str) -> str:
    return f"{mode} {blob}"


def mode_of(entry: str) -> str:
    return entry[:6]


def blob_of(entry: str) -> str:
    """The id of the file's content. For a submodule, it is the id of a commit."""
    return entry[7:]


def names_with_mode(entries: dict[str, str], mode: str) -> list[str]:
    # Most listings have none, and one search of all the entries is far quicker than a loop.
    if f"{mode} " not in "|".join(entries.values()):
        return []
    return [name for name, entry in entries.items() if mode_of(entry) == mode]


def is_regular_file(entry: str) -> bool:
    """True for an executable file too."""
    return entry.startswith("100")


def is_executable(entry: str) -> bool:
    return mode_of(entry) == EXECUTABLE_MODE


def is_link(entry: str) -> bool:
    return mode_of(entry) == LINK_MODE


def is_submodule(entry: str) -> bool:
    return mode_of(entry) == SUBMODULE_MODE
