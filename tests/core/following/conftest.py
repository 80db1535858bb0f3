import cv2
import numpy as np
import pytest


def texture(seed, width, height, grain):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // grain + 1, width // grain + 1, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


@pytest.fixture
def moving_target():
    """Frames of a patterned target on mottled grass, at the given boxes. A box of zeros leaves it out."""

    def film(boxes, size=(320, 200)):
        grass = (texture(1, *size, 9) * 0.15 + (50, 110, 45)).astype(np.uint8)
        pattern = (texture(2, 48, 72, 12) * 0.6 + (100, 0, 30)).astype(np.uint8)
        frames = []
        for left, top, width, height in np.round(boxes).astype(int):
            frames.append(grass.copy())
            if width:
                frames[-1][top : top + height, left : left + width] = cv2.resize(pattern, (width, height))
        return frames

    return film


@pytest.fixture
def otb_sequence(tmp_path, moving_target):
    """A dataset in OTB's layout with one sequence, Walk, and that sequence's boxes."""
    boxes = np.array([[40 + 3 * frame, 60 + frame, 24, 36] for frame in range(12)], float)
    folder = tmp_path / "otb" / "Walk"
    (folder / "img").mkdir(parents=True)
    for number, frame in enumerate(moving_target(boxes), 1):
        cv2.imwrite(str(folder / "img" / f"{number:04}.jpg"), frame[..., ::-1])
    np.savetxt(folder / "groundtruth_rect.txt", boxes, fmt="%d", delimiter=",")
    return folder, boxes
