"""Small random changes that leave an example's label true. Their sizes suit validation data."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from msnn.seeding import uniform

DISTORTION = 0.1  # of each entry of a picture's affine map: about 6 degrees, 10% or 1.4 pixels
TIMING = 0.1  # of a word's length
COLOUR = 0.5  # in the units of the MFCCs


def vary_pictures(pictures: Tensor, strength: float, random: np.random.Generator) -> Tensor:
    """Shift, turn, shear and scale each of (pictures, [colours,] height, width) a little."""
    affine = torch.eye(2, 3).float() + uniform(random, strength * DISTORTION, len(pictures), 2, 3)
    planes = pictures.reshape(len(pictures), -1, *pictures.shape[-2:])
    grid = F.affine_grid(affine, list(planes.shape), align_corners=False)
    return F.grid_sample(planes, grid, align_corners=False).view_as(pictures).clamp(0, 1)


def vary_speech(coefficients: Tensor, strength: float, random: np.random.Generator) -> Tensor:
    """Change the timing of MFCCs (clips, coefficients, frames), and the microphone's colour."""
    if not strength:
        return coefficients
    clips, rows, frames = coefficients.shape
    knots = torch.linspace(0, 1, 4).float() + uniform(random, strength * TIMING, clips, 1, 4)
    time = F.interpolate(knots, frames, mode="linear", align_corners=True).clamp(0, 1)
    blend = (1 - (time * (frames - 1) - torch.arange(frames)[:, None]).abs()).clamp(min=0)
    # A fixed filter multiplies the spectrum, and so adds a constant to each coefficient.
    colour = torch.from_numpy(random.standard_normal((clips, rows, 1), np.float32))
    return coefficients @ blend + strength * COLOUR * colour
