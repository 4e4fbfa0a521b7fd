import numpy as np
import pandas as pd

import msnn
from msnn.corpora import download, worm


def test_the_worm_has_its_published_motifs(reference):
    mask = msnn.load_worm()
    assert (mask.shape, mask.sum()) == ((279, 279), 2194)
    expected = pd.read_csv(reference("networks/triad_counts.csv"), index_col=0)
    assert msnn.motif_census(mask).to_dict() == expected["celegans_varshney"].to_dict()


def test_the_cells_name_the_rows_and_columns_of_the_mask(real_data):
    cells, mask = msnn.worm_cells(), msnn.load_worm()
    table = pd.read_excel(real_data / "networks" / worm.FILE).query("Type in ['S', 'Sp']")
    sent = zip(table["Neuron 1"].str.upper(), table["Neuron 2"].str.upper(), strict=True)
    assert {(cells[i], cells[j]) for i, j in mask.nonzero().tolist()} == set(sent)
    assert cells == sorted(set(cells))
    assert cells[mask.sum(0).argmax()] == "AVAL"  # the hub that drives backward movement


def test_a_cache_from_before_the_names_is_made_again(real_data, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "cache_folder", lambda: tmp_path)
    with monkeypatch.context() as first_release:
        first_release.setattr(download, "CACHE_FORMAT", 1)
        first_release.setattr(worm, "_decode", lambda folder: {"mask": np.eye(2)})
        msnn.load_worm()
    assert len(msnn.worm_cells()) == len(msnn.load_worm()) == 279
