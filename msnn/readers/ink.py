"""Find the one written digit in a grey picture, among shadows, ruled lines and the table."""

import numpy as np
from scipy import ndimage

CONTRAST = 0.1  # the least by which ink differs from paper, white to black being 1
SMALLEST = 7  # pixels of height that a digit needs


def find_digit(grey: np.ndarray, name: str) -> np.ndarray:
    """The digit's ink in [0, 1], cut out. A picture with no digit, or with several, is refused."""
    grey = ndimage.gaussian_filter(grey, max(grey.shape) / 500)
    # First take the strokes for a pen's. If that finds none, the digit is bold or closely cropped.
    ink = _ink(grey, max(grey.shape) // 12 + 1, local=True)
    if min(grey.shape) < 60 or not _is_penned(grey, ink):
        ink = _ink(grey, max(grey.shape) * 2 // 5 + 1, local=False)
    marks, weights, main = _marks(ink)
    if ink.max() < 1 or not _is_written(main, ink.max()):
        raise ValueError(
            f"{name} looks blank. Write one digit, dark on light, and crop the picture close to it."
        )
    boxes = dict(enumerate(ndimage.find_objects(marks), start=1))
    rows, columns = boxes[int(weights.argmax())]
    near = np.unique(marks[ndimage.distance_transform_edt(~main) < max(_size(main)) / 5])
    for other in np.flatnonzero(weights > 0.1 * weights.max()).tolist():
        # One digit's strokes may not touch, but only another digit stands as tall beside it.
        beside = _overlap(boxes[other][0], rows) > 0.7 and _overlap(boxes[other][1], columns) < 0.1
        if beside or (other not in near and weights[other] > 0.3 * weights.max()):
            raise ValueError(f"{name} seems to hold more than one mark. Crop it to a single digit.")
    kept = np.isin(marks, near[weights[near] > 0.03 * weights.max()])
    (box,) = ndimage.find_objects(kept.astype(int))
    return (ink * ndimage.binary_dilation(kept) / np.percentile(ink[kept], 70)).clip(0, 1)[box]


def _ink(grey: np.ndarray, size: int, local: bool) -> np.ndarray:
    """How far each pixel stands out from the paper around it, where 1 is the least that counts.

    Paper is what is left when everything narrower than `size` is painted over.
    """
    paper, step = np.median(grey), size // 6 + 1
    if local:
        coarse = ndimage.median_filter(grey[::step, ::step], 13)
        paper = coarse.repeat(step, 0).repeat(step, 1)[: grey.shape[0], : grey.shape[1]]
    dark, light = (ndimage.black_tophat(picture, size) for picture in (grey, 1 - grey))
    # The wrong guess takes paper between strokes for ink, and that has the paper's shade.
    merits = [(x**2 * np.abs(grey - paper)).sum() / (x.sum() + 1e-9) for x in (dark, light)]
    ink = dark if 2 * merits[0] > merits[1] else light  # most people write dark on light
    ink = _inside(ink / max(CONTRAST, 4 * np.percentile(ink, 30)), 1)
    return _inside(ink, 0.35 * ink.max())


def _inside(ink: np.ndarray, least: float) -> np.ndarray:
    """Wipe printed boxes; and what reaches the picture's edge, if a real mark lies clear of it."""
    marks, _ = ndimage.label(ink > least, np.ones((3, 3)))
    on_rim, frames, any_inside = np.setdiff1d(_rim(marks), [0]), [], False
    for number, box in enumerate(ndimage.find_objects(marks), start=1):
        if box[0].stop - box[0].start > max(len(ink) / 15, SMALLEST):
            mark = marks[box] == number
            if _rim(ndimage.binary_dilation(mark)).mean() > 0.98 and mark.mean() < 0.25:
                frames.append(number)
            else:
                any_inside |= number not in on_rim
    wiped = np.isin(marks, [*frames, *(on_rim if any_inside else ())])
    return ink * ~ndimage.binary_dilation(wiped, iterations=2)


def _marks(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's mark, each mark's weight, and the heaviest. Ruled lines are the fainter ink."""
    for share in (0.35, 0.5, 0.65):
        marks, count = ndimage.label(ink > max(share * ink.max(), 0.7), np.ones((3, 3)))
        weights = ndimage.sum_labels(ink * (marks > 0), marks, np.arange(count + 1))
        main = (marks == weights.argmax()) & (marks > 0)
        # No digit meets the edge so often, or encloses so many holes.
        if ndimage.label(_rim(marks > 0))[1] <= 8 and _holes(main) <= 4:
            return marks, weights, main
    return marks, weights, np.zeros_like(marks, bool)


def _is_penned(grey: np.ndarray, ink: np.ndarray) -> bool:
    """Whether the heaviest mark is a whole stroke, and not the tip of one or a gap between two."""
    main = _marks(ink)[2]
    if ink.max() < 1 or not main.any():
        return False
    shade, is_slender = np.median(grey[main]), _size(main)[0] ** 2 > 5 * main.sum()
    is_unusual = abs(shade - np.median(grey)) > 2 * CONTRAST
    if _rim(main).any():
        return bool(is_slender and is_unusual)
    around = np.isin(ndimage.distance_transform_cdt(~main), (3, 4))
    is_alone = (np.abs(grey[around] - shade) < CONTRAST / 2).mean() < 0.02
    return bool(is_slender or (is_alone and (is_unusual or shade < grey[around].mean())))


def _is_written(mark: np.ndarray, contrast: float) -> bool:
    """Whether a mark could be a digit, and is not a speck, a rule, a shadow or the table."""
    height, width = _size(mark)
    if height < max(SMALLEST, width / 4) or (
        mark.sum() > 0.85 * height * width and width > height / 2
    ):
        return False
    if not _rim(mark).any():
        return True
    if contrast < 2.5:
        return False
    if height > 0.85 * mark.shape[0] and width > 0.7 * mark.shape[1]:  # cropped close?
        middle = mark[tuple(slice(side // 4, -side // 4) for side in mark.shape)]
        return bool(middle.any()) or not any(
            edge.all() for edge in (*mark[[0, -1]], *mark.T[[0, -1]])
        )
    is_solid = ndimage.distance_transform_edt(mark).max() > min(height, width) / 5
    return bool(not is_solid and height < mark.shape[0])


def _holes(mark: np.ndarray) -> int:
    return ndimage.label(ndimage.binary_erosion(ndimage.binary_fill_holes(mark) & ~mark))[1]


def _size(mark: np.ndarray) -> tuple[int, int]:
    return int(mark.any(1).sum()), int(mark.any(0).sum())


def _rim(picture: np.ndarray) -> np.ndarray:
    """The pixels of the edge, in order round the picture."""
    return np.r_[picture[0], picture[:, -1], picture[-1, ::-1], picture[::-1, 0]]


def _overlap(other: slice, own: slice) -> float:
    return (min(other.stop, own.stop) - max(other.start, own.start)) / (own.stop - own.start)
