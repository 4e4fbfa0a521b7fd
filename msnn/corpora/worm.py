"""The chemical synapses of C. elegans: Varshney et al. (2011), through OpenWorm (MIT)."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from msnn.corpora.download import Arrays, DataError, Source

FILE = "NeuronConnectFormatted.xlsx"
COMMIT = "9cccbab97fbaa5e682e128b0e819a5fb6c129618"
ADDRESS = f"https://raw.githubusercontent.com/openworm/c302/{COMMIT}/c302/data/"
SHA256 = "33e073727baf85286ce8f278a1a418bff8779ed0dac1a3ea38174ed89ed16af7"


def load_worm() -> torch.Tensor:
    """Return the chemical synapses of C. elegans: a mask of the 279 neurons of `worm_cells`.

    The table is downloaded once, or read from `MSNN_DATA`.
    """
    return torch.from_numpy(_arrays()["mask"])


def worm_cells() -> list[str]:
    """Return the sorted names, such as "AVAL", of the rows and columns of `load_worm`."""
    return _arrays()["cells"].tolist()


def _arrays() -> Arrays:
    return Source("C. elegans", "networks", [FILE], [ADDRESS], _decode).arrays()


def _decode(folder: Path) -> Arrays:
    if hashlib.sha256((folder / FILE).read_bytes()).hexdigest() != SHA256:
        raise DataError(f"{FILE} has the wrong checksum")
    table = pd.read_excel(folder / FILE)
    # A synapse is listed from both ends. These types are the sender's rows.
    sent = table.loc[table["Type"].isin(["S", "Sp"]), ["Neuron 1", "Neuron 2"]]
    names, ends = np.unique(np.char.upper(sent.to_numpy(str)).ravel(), return_inverse=True)
    mask = np.zeros((len(names), len(names)), bool)
    mask[ends[::2], ends[1::2]] = True
    return {"mask": mask, "cells": names}
