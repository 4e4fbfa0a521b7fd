"""Find the one written digit in a grey picture, among shadows, ruled lines and the table.

The ink may be darker or lighter than the paper, and the digit fine, bold or cropped close. Each of
these six readings offers its heaviest mark, and the one with the clearest outline is the digit.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import jaccard
from skimage import measure

FINE, BOLD = 1 / 12, 2 / 5  # the widest stroke of each kind, as a share of the picture
CONTRAST = {FINE: 0.05, BOLD: 0.3}  # the least of each kind, as a share of the picture's range
FAINTEST = 0.35, 0.6  # shares of a mark's full ink that belong to it; the second sheds ruled lines
SMALLEST = 7  # pixels of height that a digit needs
MOST_HOLES, MOST_CONTACTS = 4, 8  # with the picture's edge; what has more of either is a grid
SPECK, RIVAL = 0.03, 0.3  # shares of the digit's weight: too little to keep, too much to ignore
SOLID = 0.68  # the share of its bounding box that a blot fills
ROUND, BAR = 0.7, 0.99  # eccentricities
CROPPED = 0.1  # the least share of the picture that a digit fills if it was cropped close
TABLE = 0.45  # a mark along this share of the picture's edge is the table under the paper
DARK_ODDS = 1.5  # by which dark on light is preferred
DOUBT = 0.3  # multiplies the score of a mark at the edge, or of one with the paper's shade


def find_digit(grey: np.ndarray, name: str) -> np.ndarray:
    """The digit's ink in [0, 1], cut out. A picture with no digit, or with several, is refused."""
    grey = ndimage.gaussian_filter(grey, max(grey.shape) / 500)
    grey = (grey - grey.min()) / max(np.ptp(grey), CONTRAST[BOLD])
    readings = [
        (odds * _clarity(shades, _gathered(marks, weights)), shades, ink, marks, weights)
        for shades, odds in ((grey, DARK_ODDS), (1 - grey, 1))
        for ink, marks, weights in _readings(shades)
    ]
    if not any(clarity for clarity, *_ in readings):
        raise ValueError(f"{name} looks blank. Write one dark digit, and crop the picture to it.")
    _, grey, ink, marks, weights = max(readings, key=lambda reading: reading[0])
    digit, main = _gathered(marks, weights), marks == weights.argmax()
    # A straight bar may be a 1, or a pen that outweighs the digit beside it.
    rival = RIVAL / 3 if measure.regionprops(main.astype(int))[0].eccentricity > BAR else RIVAL
    for other in (marks == number for number in np.flatnonzero(weights > rival * weights.max())):
        # One digit's strokes may not touch, but only another digit stands as tall beside it.
        rows, columns = (1 - jaccard(other.any(axis), main.any(axis)) for axis in (1, 0))
        is_apart = not digit[other].any() or (rows > 0.65 and columns < 0.05)
        if is_apart and _clarity(grey, other) > rival * _clarity(grey, main):
            raise ValueError(f"{name} seems to hold more than one mark. Crop it to a single digit.")
    ink = (ink * ndimage.binary_dilation(digit) / np.median(ink[digit])).clip(0, 1)
    return ink[ndimage.find_objects(digit.astype(int))[0]]


def _readings(grey: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """The ink and its `_marks`, for each reading of dark on light that finds something written."""
    fine = _ink(grey, FINE, "edge")
    rules = np.maximum(_rules(fine), _rules(fine.T).T)
    # Beyond the edge a shadow or a rule goes on, but a digit that was cropped close does not.
    inks = fine - rules, _ink(grey, BOLD, "edge") - rules, _ink(grey, BOLD, "maximum")
    for ink, width, least_height in zip(inks, (FINE, BOLD, BOLD), (0.03, 0.03, 0.7), strict=True):
        grain = np.percentile(ink, 20)
        marks, weights = _marks(ink := ink - grain, max(CONTRAST[width], 4 * grain))
        strength = np.percentile(ink[marks == weights.argmax()], 95)
        for faintest in FAINTEST if weights.any() else ():
            marks, weights = _marks(ink, faintest * strength)
            if weights.any() and _is_written(marks == weights.argmax(), least_height):
                yield ink, marks, weights
                break


def _ink(grey: np.ndarray, width: float, beyond: Literal["edge", "maximum"]) -> np.ndarray:
    """Whatever is dark and narrower than `width`. `beyond` is how `np.pad` continues the paper."""
    size = int(width * max(grey.shape)) | 1
    return ndimage.black_tophat(np.pad(grey, size, beyond), size)[size:-size, size:-size]


def _rules(ink: np.ndarray) -> np.ndarray:
    """The ink of lines that run down the picture from edge to edge, however they bend."""
    # From above and from below, each pixel gets the faintest ink on the darkest path to it.
    paths = ndimage.maximum_filter(np.stack([ink, ink[::-1]], 1), (5, 1, 3))
    for row in range(1, len(paths)):
        sideways = 3 if row % 3 == 0 else 1  # so a path leans by at most 18 degrees
        before = ndimage.maximum_filter1d(paths[row - 1], sideways, mode="constant", cval=1)
        paths[row] = np.minimum(paths[row], before)
    return np.minimum(paths[:, 0], paths[::-1, 1]).clip(max=ink)


def _marks(ink: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's mark or 0, and each mark's weight. A box, ring or punched hole weighs none."""
    marks = measure.label(ink > least)
    weights = np.bincount(marks.ravel(), np.square(ink * (marks > 0)).ravel())
    weights[_rim(marks)] *= DOUBT**3
    for mark in measure.regionprops(marks * (weights > SPECK * weights.max())[marks]):
        enclosed = weights[marks[mark.slice][mark.image_filled & ~mark.image]].max(initial=0)
        is_frame = mark.area_filled > 0.9 * mark.area_bbox or enclosed > weights[mark.label] / 6
        if (mark.extent < 0.25 and is_frame) or (mark.extent > SOLID and mark.eccentricity < ROUND):
            weights[mark.label] = 0
    weights[_rim(marks)] *= weights.argmax() in _rim(marks)  # drop them, unless one is heaviest
    return marks, weights


def _gathered(marks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The heaviest mark, the strokes that lie near it, and those that lie near them."""
    digit = marks == weights.argmax()
    for _ in range(2):
        near = np.unique(marks[ndimage.maximum_filter(digit, 2 * (digit.any(1).sum() // 5) + 1)])
        digit = np.isin(marks, near[weights[near] > SPECK * weights.max()])
    return digit


def _is_written(mask: np.ndarray, least_height: float) -> bool:
    """Whether a mark could be a digit, and is not a speck, a rule, a shadow or a grid."""
    (mark,) = measure.regionprops(mask.astype(int))
    holes = np.bincount(measure.label(mark.image_filled & ~mark.image).ravel())[1:]
    is_tall = len(mark.image) >= max(SMALLEST, least_height * len(mask), mark.image.shape[1] / 4)
    is_grid = _contacts(mask) > MOST_CONTACTS or (holes > mark.area / 50).sum() > MOST_HOLES
    is_shadow = _contacts(mask) and mark.extent > 0.3 and mark.area_bbox < mask.size / 2
    is_blot = (mark.solidity > 0.85 or mark.extent > SOLID) and mark.eccentricity < 0.92
    return is_tall and not (is_grid or is_shadow or is_blot or _rim(mask).mean() > TABLE)


def _clarity(grey: np.ndarray, mask: np.ndarray) -> float:
    """The squared contrast that nearly all of a mark's outline has, summed along it."""
    edges = grey - ndimage.minimum_filter(grey, 7)
    outline = edges[ndimage.distance_transform_cdt(~mask) == 2] - np.percentile(edges, 15)
    if not len(outline) or (contrast := np.percentile(outline, 15)) < CONTRAST[FINE]:
        return 0
    around = grey[ndimage.maximum_filter(mask, mask.any(1).sum())]
    is_paper = np.median(around) - np.median(grey[mask]) < contrast / 2
    doubts = is_paper + (mask.mean() < CROPPED) * np.sqrt(_contacts(mask) / 2)
    return np.square(outline.clip(0, contrast)).sum() * DOUBT**doubts


def _contacts(mask: np.ndarray) -> int:
    return measure.label(_rim(mask)).max()


def _rim(picture: np.ndarray) -> np.ndarray:
    """A ring of pixels, in order, just inside the edge: at the edge `_rules` erases strokes."""
    at = min(picture.shape) // 80
    return np.r_[picture[at], picture[:, ~at], picture[~at, ::-1], picture[::-1, at]]
