import pandas as pd

import msnn


def test_the_worm_has_its_published_motifs(reference):
    mask = msnn.load_worm()
    assert (mask.shape, mask.sum()) == ((279, 279), 2194)
    expected = pd.read_csv(reference("networks/triad_counts.csv"), index_col=0)
    assert msnn.motif_census(mask).to_dict() == expected["celegans_varshney"].to_dict()
