"""Writing a file so that a reader finds the old one, the new one or none, never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path to write, which takes the place of `path` if the block succeeds.

    The draft has the same name as `path`, and may be a file or a folder. A folder replaces only
    an empty one.
    """
    target = Path(path).expanduser()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {target}: make the folder {target.parent} first.")
    # The draft is beside the target, because a rename is atomic only within one file system.
    with TemporaryDirectory(dir=target.parent, prefix=".draft-") as private:
        draft = Path(private, target.name)
        yield draft
        # Some writers make their files private. A new file shows what the umask allows.
        if draft.is_file():
            ordinary = draft.with_name(draft.name + "~")
            ordinary.touch()
            draft.chmod(ordinary.stat().st_mode)
        draft.replace(target)
