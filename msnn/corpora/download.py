"""Where public data sets are kept, and how they get there."""

import hashlib
import os
import warnings
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tarfile import TarError
from zipfile import BadZipFile

import numpy as np
import pooch

from msnn.atomic import replacing

Arrays = dict[str, np.ndarray]
CACHE_FORMAT = 2  # raise it when the code of a `Source.decode` changes what it returns
TIMEOUT = 30  # seconds of silence from a server
RETRIES = 3  # of each file, after waits of 1, 2 and 3 seconds
HEADERS = {"User-Agent": "msnn"}  # Zenodo refuses the default agent, python-requests
UNREADABLE = (OSError, EOFError, BadZipFile, TarError, zlib.error)  # HTTP errors are OSErrors


class DataError(OSError):
    """A data set could not be downloaded, or its files are not the published ones."""


def cache_folder() -> Path:
    """Return the user's cache folder for msnn."""
    return Path(pooch.os_cache("msnn"))


def data_folder() -> Path:
    """Return the folder of the data sets: MSNN_DATA if set, else the user's cache folder."""
    return Path(os.environ.get("MSNN_DATA") or cache_folder()).expanduser()


def download(address: str, path: Path) -> Path:
    """Copy what is at `address` to `path`, unverified, and return `path`."""
    get = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT, headers=HEADERS)
    with replacing(path) as draft:  # which also makes the file readable by other users
        remote = pooch.Pooch(draft.parent, "", {path.name: None}, {path.name: address}, RETRIES)
        remote.fetch(path.name, downloader=get)
    return path


@dataclass(frozen=True)
class Source:
    """A public data set: a folder of known files, fetched once and decoded once."""

    name: str
    folder: str  # within `data_folder()`
    files: Sequence[str]  # or folders of them
    addresses: Sequence[str]  # mirrors, tried in turn
    decode: Callable[[Path], Arrays]  # raises DataError unless the files are the published ones
    fetch: Callable[[str, Path], None] | None = None  # fills a folder from an address's archives

    def arrays(self, *constants: object) -> Arrays:
        """Return the verified, decoded data, downloaded first if its folder is absent or empty.

        It is decoded again when a file changes, or one of the `constants` that `decode` uses.
        """
        folder, cache = data_folder() / self.folder, cache_folder() / "decoded" / f"{self.name}.npz"
        arrays = None if any(folder.glob("*")) else self._install(folder)
        try:
            stamp = self._stamp(folder, constants)
            # A cache that is absent, stale or damaged is made again.
            with suppress(*UNREADABLE, ValueError, KeyError), cache.open("rb") as file:
                if (stored := np.load(file))["stamp"] == stamp:
                    return dict(stored)
            arrays = arrays or self.decode(folder)
        except OSError as error:
            raise DataError(
                f"The copy of {self.name} in {folder} is damaged or incomplete: {error}. Put the "
                f"files from {self.addresses[0]} there, or delete the folder to download it again."
            ) from error
        try:
            cache.parent.mkdir(parents=True, exist_ok=True)
            with replacing(cache) as draft:
                np.savez(draft, stamp=stamp, **arrays)  # type: ignore[arg-type]
        except OSError as error:
            warnings.warn(f"{self.name} will be decoded again next time: {error}", stacklevel=2)
        return arrays

    def _stamp(self, folder: Path, constants: object) -> str:
        """A digest of all that the decoded data depends on."""
        paths = [folder / name for name in self.files]
        paths += [inner for path in paths if path.is_dir() for inner in sorted(path.iterdir())]
        facts = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(Path.stat, paths)]
        return hashlib.sha256(repr((CACHE_FORMAT, constants, folder, facts)).encode()).hexdigest()

    def _install(self, folder: Path) -> Arrays | None:
        """Make `folder` appear whole and verified, or not at all. Return what was decoded."""
        failures = []
        for address in self.addresses:
            try:
                folder.parent.mkdir(parents=True, exist_ok=True)
                with replacing(folder) as draft:
                    draft.mkdir()
                    if self.fetch:
                        self.fetch(address, draft)
                    else:
                        for name in self.files:
                            download(address + name, draft / name)
                    return self.decode(draft)
            except UNREADABLE as error:
                if any(folder.glob("*")):  # another process finished first
                    return None
                failures.append(f"  {address}: {error}\n")
        raise DataError(
            f"Could not download {self.name} to {folder}.\n{''.join(failures)}"
            f"Try again, or set MSNN_DATA to a folder and put the files in its {self.folder}/ "
            f'({self.files[0]} and the rest). Only load_digits("sample") needs no network.'
        )
