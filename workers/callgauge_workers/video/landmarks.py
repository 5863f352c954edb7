"""What the points of the face mesh are, and what they say of pose and expression.

Left and right are the caller's own. Within a part, points run from the picture's left.
"""

import numpy as np

RIGHT_EYE_CORNERS = (33, 133)
LEFT_EYE_CORNERS = (362, 263)
PARTS = {
    "jaw": (127, 234, 93, 132, 58, 172, 150, 176, 152, 400, 379, 397, 288, 361, 323, 454, 356),
    "right_brow": (70, 63, 105, 66, 107),
    "left_brow": (336, 296, 334, 293, 300),
    "nose": (168, 197, 5, 4, 75, 97, 2, 326, 305),
    "right_eye": (33, 160, 158, 133, 153, 144),
    "left_eye": (362, 385, 387, 263, 373, 380),
    "outer_lips": (61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181),
    "inner_lips": (82, 13, 312, 317, 14, 87),
}
"""The mesh points nearest to the 66 of a constrained local model."""
LANDMARKS = np.concatenate(list(PARTS.values()))

POSE = ("yaw", "pitch", "roll")
EXPRESSIONS = {
    "mouth_opening": ([13], [14]),
    "mouth_width": ([61], [291]),
    "eye_opening": ([159, 386], [145, 374]),
    "brow_height": ([105, 334], [33, 263]),
}
"""Each is the distance between two groups of points."""
_FOREHEAD, _CHIN = 10, 152


def shape(mesh: np.ndarray) -> np.ndarray:
    """66 landmarks by (x, y), around their centre and with a root-mean-square radius of 1."""
    points = mesh[LANDMARKS, :2]
    centred = points - points.mean(axis=0)
    return centred * np.sqrt(len(points)) / np.linalg.norm(centred)


def pose(mesh: np.ndarray) -> np.ndarray:
    """Degrees: turned to the picture's right, lowered, and tilted clockwise."""
    across, down = _eye_line(mesh), mesh[_CHIN] - mesh[_FOREHEAD]
    yaw = np.arctan2(across[2], np.hypot(*across[:2]))
    pitch = np.arctan2(down[2], np.hypot(*down[:2]))
    return np.degrees([yaw, pitch, np.arctan2(across[1], across[0])])


def expression(mesh: np.ndarray) -> np.ndarray:
    """``EXPRESSIONS``, as shares of the distance between the outer corners of the eyes."""
    distances = [
        np.linalg.norm(mesh[one] - mesh[other], axis=1).mean() for one, other in EXPRESSIONS.values()
    ]
    return np.array(distances) / np.linalg.norm(_eye_line(mesh))


def _eye_line(mesh: np.ndarray) -> np.ndarray:
    return mesh[LEFT_EYE_CORNERS[1]] - mesh[RIGHT_EYE_CORNERS[0]]
