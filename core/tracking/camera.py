"""How the picture moves from one frame to the next, and where the video cuts to another shot."""

import cv2
import numpy as np

_WORKING_PIXELS = 640 * 360
_CORNERS = 160
_FEWEST_CORNERS = 12
_KEY_FRAME_LIFE = 12
_TOLERANCE = 0.7  # working pixels
_SAME_SHOT_CORRELATION = 0.8
_FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02)


class CameraMotion:
    """Feed it a clip's frames in order.

    Corners are followed from a key frame and not from the last frame, so errors add up once a key frame.
    """

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._key = np.empty((0, 0), np.uint8)
        self._corners: np.ndarray = np.empty((0, 1, 2), np.float32)
        self._from_key = np.eye(3)
        self._last_step = np.eye(3)
        self._age = 0

    def step(self, frame_rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """The 3x3 map from the previous frame's pixels to this one's: NaN at a cut, the identity at the first frame.

        `boxes` (left, top, width, height; there may be none) hold what moves by itself.
        """
        grey = _shrink(frame_rgb)
        scale = np.array(grey.shape[::-1]) / frame_rgb.shape[1::-1]
        moved, stale = np.eye(3), True
        if self._previous is not None:
            from_key, agreeing = self._follow(grey)
            if from_key is not None:
                moved = from_key @ np.linalg.inv(self._from_key)
                self._from_key, self._age = from_key, self._age + 1
                stale = self._age >= _KEY_FRAME_LIFE or (agreeing < 0.5 and self._age > 2)
            elif _alike(self._previous, grey, self._last_step):
                moved = self._last_step  # blur or a blank picture: the camera keeps its pace
            elif not _alike(self._previous, grey, moved):
                moved = np.full((3, 3), np.nan)
        if stale:
            self._set_key(grey, boxes * np.tile(scale, 2))
        self._previous, self._last_step = grey, moved if np.isfinite(moved).all() else np.eye(3)
        shrink = np.diag([*scale, 1.0])
        return np.linalg.inv(shrink) @ (moved / moved[2, 2]) @ shrink

    def _set_key(self, grey: np.ndarray, boxes: np.ndarray) -> None:
        half = cv2.pyrDown(grey)
        free = np.full(half.shape, 255, np.uint8)
        for left, top, width, height in (boxes / 2).round().astype(int).tolist():
            free[max(top - 2, 0) : max(top + height + 3, 0), max(left - 2, 0) : max(left + width + 3, 0)] = 0
        # A wide spacing and a low bar spread the corners over the grass as well as over the stands.
        corners = cv2.goodFeaturesToTrack(half, _CORNERS, 0.001, 12, mask=free)
        self._corners = np.empty((0, 1, 2), np.float32) if corners is None else corners.reshape(-1, 1, 2) * 2
        self._key, self._from_key, self._age = grey, np.eye(3), 0

    def _follow(self, grey: np.ndarray) -> tuple[np.ndarray | None, float]:
        """The map from the key frame, if there is one, and the share of corners that agree with it."""
        if len(self._corners) < _FEWEST_CORNERS:
            return None, 0.0
        guess = cv2.perspectiveTransform(self._corners, self._last_step @ self._from_key)
        found, status, _ = cv2.calcOpticalFlowPyrLK(
            self._key,
            grey,
            self._corners,
            guess,
            winSize=(16, 16),
            maxLevel=3,
            criteria=_FLOW_STOP,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
            minEigThreshold=1e-5,
        )
        seen = status.ravel() > 0
        if seen.sum() < _FEWEST_CORNERS:
            return None, 0.0
        before, after = self._corners[seen], found[seen]
        matrix, inliers = cv2.findHomography(before, after, cv2.RANSAC, _TOLERANCE, maxIters=300)
        if matrix is None or inliers.sum() < max(_FEWEST_CORNERS, 0.2 * seen.sum()):
            return None, 0.0
        agreeing = float(inliers.mean())
        # A score bug stays put across a cut, so a minority of corners needs the whole picture to bear it out.
        if not 0.25 < np.linalg.det(matrix[:2, :2]) < 4 or (agreeing < 0.5 and not _alike(self._key, grey, matrix)):
            return None, 0.0
        return matrix, agreeing


def _shrink(frame_rgb: np.ndarray) -> np.ndarray:
    """A small grey copy. Only four source pixels are read for each of its own, however large the frame."""
    height, width = frame_rgb.shape[:2]
    scale = min(0.5, (_WORKING_PIXELS / (width * height)) ** 0.5)
    size = (max(8, round(width * scale)), max(8, round(height * scale)))
    grey = cv2.cvtColor(cv2.resize(frame_rgb, size, interpolation=cv2.INTER_LINEAR), cv2.COLOR_RGB2GRAY)
    return cv2.GaussianBlur(grey, (3, 3), 0)


def _alike(before: np.ndarray, after: np.ndarray, matrix: np.ndarray) -> bool:
    """Whether two pictures show the same thing, once the first is moved by `matrix`."""
    moved = cv2.warpPerspective(before, matrix, before.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    a, b = (cv2.resize(image, (64, 36), interpolation=cv2.INTER_AREA).astype(np.float32) for image in (moved, after))
    # Stands above and grass below are common to all shots, so only what varies along a row counts.
    a, b = a - a.mean(axis=1, keepdims=True), b - b.mean(axis=1, keepdims=True)
    noise = 4.0
    return bool(2 * (a * b).mean() + noise > _SAME_SHOT_CORRELATION * ((a * a).mean() + (b * b).mean() + noise))
