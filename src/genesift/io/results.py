"""The result folder: written whole or not at all, and never over anything but an earlier result."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from genesift.io.writers import write_json
from genesift.notices import InputError, some

RECORD = "run.json"
_LITTER = {".DS_Store", "Thumbs.db"}  # left by looking at a folder


def check_folder(folder: Path, force: bool) -> None:
    """Refuse now, before a long fit, if the result could not be written."""
    target = folder.resolve()
    if target.exists():
        if not target.is_dir():
            raise InputError(f"{folder} is a file. Give --out the name of a new folder.")
        if target == Path.cwd() or os.path.ismount(target):
            raise InputError(f"{folder} cannot be replaced as a whole. Give --out a new folder inside it.")
        present = {entry.name for entry in target.iterdir()} - _LITTER
        if foreign := sorted(present - _own_files(target)):
            raise InputError(
                f"{folder} holds files that are not part of a genesift result: {some(foreign)}. "
                "They are never replaced, even with --force. Move them, or give --out a new folder."
            )
        if present and not force:
            raise InputError(f"{folder} already holds a result. Give --out a new folder, or add --force.")
    parent = next(parent for parent in target.parents if parent.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK | os.X_OK)):
        raise InputError(f"{folder} cannot be written, as {parent} is not a writable folder.")


@contextmanager
def result_folder(folder: Path, force: bool, record: dict[str, Any]) -> Iterator[Path]:
    """A hidden folder to write in. On success it gets `record` as run.json, and becomes `folder`."""
    target = folder.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}-", dir=target.parent))
    new, old = scratch / "new", scratch / "old"
    try:
        new.mkdir()
        yield new
        files = sorted([RECORD, *(entry.name for entry in new.iterdir())])
        write_json({"program": "genesift", **record, "files": files}, new / RECORD)
        _inherit_access(target, new)
        try:
            check_folder(folder, force)  # again: files may have arrived during the fit
        except InputError as error:
            spare = new.rename(target.with_name(scratch.name[1:]))
            raise InputError(f"{error} The new result is in {spare}.") from error
        if target.exists():
            target.rename(old)
        new.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(scratch)


@contextmanager
def drafting(path: Path, within: Path | None = None) -> Iterator[Path]:
    """A file of the same name that becomes `path` on success. It is hidden in `within`, or beside `path`."""
    within = within or path.parent
    within.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=within) as scratch:
        yield (draft := Path(scratch) / path.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        _inherit_access(path, draft)
        draft.replace(path)


def _inherit_access(old: Path, new: Path) -> None:
    """What replaces something private stays private."""
    if old.exists() and old.is_dir() == new.is_dir():
        with suppress(PermissionError, AttributeError):  # not a member of the group, or Windows
            os.chown(new, -1, old.stat().st_gid)
        shutil.copystat(old, new)
        os.utime(new)


def _own_files(folder: Path) -> set[str]:
    try:
        record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
        listed = record["files"] if record["program"] == "genesift" else []
        return {name for name in listed if (folder / name).is_file()}
    except OSError, ValueError, KeyError, TypeError:
        return set()
