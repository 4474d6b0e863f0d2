"""Reading and changing the board's files."""

import os

_FOLDER = 0x4000


def _kind(path: str) -> int:
    try:
        return os.stat(path)[0]
    except OSError:
        return 0


def _make_parents(path: str) -> None:
    parent = path.rpartition("/")[0]
    if parent and not _kind(parent):
        _make_parents(parent)
        os.mkdir(parent)


def below(folder: str) -> "list[str]":
    """Every file below `folder`, leaving out other mounted volumes, such as an SD card."""
    paths = []
    for name in os.listdir(folder) if _kind(folder) else ():
        path = folder.rstrip("/") + "/" + name
        if not _kind(path) & _FOLDER:
            paths.append(path)
        elif os.statvfs(path)[2] == os.statvfs(folder)[2]:
            paths += below(path)
    return paths


def read(path: str, offset: int, size: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(offset)
        data: bytes = file.read(size)
    return data


def write(path: str, append: bool, data: bytes) -> None:
    _make_parents(path)
    with open(path, "ab" if append else "wb") as file:
        file.write(data)


def move(source: str, target: str) -> None:
    _make_parents(target)
    os.rename(source, target)


def remove(path: str) -> None:
    if _kind(path) & _FOLDER:
        for name in os.listdir(path):
            remove(path + "/" + name)
        os.rmdir(path)
    elif _kind(path):
        os.remove(path)


def prune(folder: str) -> None:
    """Remove the empty folders below this one, which would import as packages."""
    for name in os.listdir(folder):
        path = folder + "/" + name
        if _kind(path) & _FOLDER:
            prune(path)
            if not os.listdir(path):
                os.rmdir(path)
