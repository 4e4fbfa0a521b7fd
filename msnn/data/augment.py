"""Small random changes that leave a picture's label true."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from msnn.seeding import uniform

# Of each entry of the affine map: about 6 degrees, 10% or 1.4 pixels. Chosen on validation data.
DISTORTION = 0.1


def vary_pictures(pictures: Tensor, strength: float, random: np.random.Generator) -> Tensor:
    """Shift, turn, shear and scale each of (pictures, [colours,] height, width) a little."""
    affine = torch.eye(2, 3).float() + uniform(random, strength * DISTORTION, len(pictures), 2, 3)
    planes = pictures.reshape(len(pictures), -1, *pictures.shape[-2:])
    grid = F.affine_grid(affine, list(planes.shape), align_corners=False)
    return F.grid_sample(planes, grid, align_corners=False).view_as(pictures).clamp(0, 1)
