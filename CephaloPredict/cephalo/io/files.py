"""Writing files whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` once the block has written them all."""
    # Staging on the same file system makes each move an atomic rename.
    nearest = next(parent for parent in (folder.absolute(), *folder.absolute().parents) if parent.is_dir())
    with tempfile.TemporaryDirectory(prefix=".cephalo-", dir=nearest) as scratch:
        yield Path(scratch)
        written = sorted(Path(scratch).iterdir())
        for file in written:
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
        folder.mkdir(parents=True, exist_ok=True)
        for file in written:
            file.replace(folder / file.name)


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` once the block has written it."""
    with staged_folder(path.parent) as scratch:
        yield scratch / path.name
