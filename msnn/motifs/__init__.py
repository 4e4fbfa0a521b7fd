"""Three-node motifs: count them, test the counts against random graphs, and make masks."""

from msnn.motifs.census import MOTIF_EDGES, MOTIFS, motif_census
from msnn.motifs.graphs import mask_density, reciprocity
from msnn.motifs.masks import merge_masks, motif_mask, random_mask, rewire
from msnn.motifs.profile import motif_profile
