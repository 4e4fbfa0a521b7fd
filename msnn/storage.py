"""A network's file, in safetensors: tensors, and JSON for the rest. Reading it runs no code."""

import hashlib
import os
from pathlib import Path

import safetensors.torch
import torch
from safetensors import safe_open
from torch import Tensor

from msnn.atomic import replacing

FORMAT_VERSION = 2  # version 1 had no checksum and no constraints


def write(path: str | os.PathLike[str], tensors: dict[str, Tensor], settings: str) -> None:
    """Store the tensors and the settings whole or not at all."""
    metadata = {"format": "msnn", "version": str(FORMAT_VERSION), "settings": settings}
    with replacing(path) as draft:
        checksum = _checksum(tensors, settings)
        safetensors.torch.save_file(tensors, draft, metadata | {"sha256": checksum})


def read(path: Path) -> tuple[dict[str, Tensor], str]:
    """What `write` stored, in this version or an earlier one."""
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
        if metadata.get("format") != "msnn":
            raise ValueError("it was not written by MSNN.save")
        if int(metadata["version"]) > FORMAT_VERSION:
            raise ValueError(f"its format, version {metadata['version']}, needs a newer msnn")
        # Copies, so that the network does not stay mapped to the file.
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    settings = metadata["settings"]
    if metadata["version"] != "1" and metadata["sha256"] != _checksum(tensors, settings):
        raise ValueError("its checksum is wrong")
    return tensors, settings


def _checksum(tensors: dict[str, Tensor], settings: str) -> str:
    digest = hashlib.sha256(settings.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tuple(tensor.shape)}".encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
