"""Three-node motifs: count them, test the counts against random graphs, and make masks."""

from msnn.motifs.census import MOTIF_EDGES, MOTIFS, motif_census
from msnn.motifs.masks import (
    mask_density,
    merge_masks,
    motif_mask,
    random_mask,
    reciprocity,
    rewire,
)
from msnn.motifs.profile import motif_profile
