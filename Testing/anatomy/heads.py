"""Two invented heads with round coordinates, so that their measurements can be worked out by hand."""

import numpy as np
from scipy.spatial.transform import Rotation

from cephalo.anatomy.landmarks import Calibration, Landmark, Landmarks, Modality, Origin

# LPS. Frankfort is z = 0, and the midline x = 0.
MIDLINE = {
    "N": (-90, 30),
    "S": (-22, 20),
    "Sf": (-22, 16),
    "Ba": (2, -18),
    "ANS": (-90, -22),
    "PNS": (-45, -22),
    "Pr": (-91, -40),
    "A": (-90, -28),
    "Id": (-89, -50),
    "B": (-85, -68),
    "Pg": (-87, -82),
    "Gn": (-85, -88),
    "Me": (-80, -90),
}
LEFT = {
    "FO": (50, -75, 20),
    "Or": (35, -75, 0),
    "M": (35, -75, -30),
    "Po": (60, 0, 0),
    "Go": (48, -16, -60),
    "Co": (50, -10, 0),
    "CoLat": (58, -12, -5),
    "CoMed": (42, -12, -5),
    "Sig": (47, -22, -16),
    "Cor": (46, -38, -6),
}
# Forward and down, in millimetres. Frankfort is level.
PROFILE = {
    "S": (40, 50),
    "N": (110, 40),
    "Or": (95, 70),
    "Po": (15, 70),
    "A": (110, 100),
    "B": (105, 140),
    "Pg": (107, 154),
    "Me": (100, 160),
    "Gn": (105, 158),
    "Go": (36, 128),
    "LI": (112, 119),
    "UI": (115, 123),
    "UL": (127, 113),
    "LL": (124, 128),
    "Sn": (124, 98),
    "Pos": (118, 152),
    "PNS": (62, 92),
    "ANS": (114, 94),
    "Ar": (26, 83),
}
TEETH_AND_NOSE = {
    "UIA": (105, 100),
    "LIA": (99, 139),
    "U6E": (80, 115),
    "L6E": (82, 117),
    "UL5": (91, 116),
    "Co": (28, 71),
    "Ba": (15, 88),
    "Prn": (138, 86),
    "Ns": (115, 45),
    "Cm": (132, 92),
    "Si": (116, 138),
    "Stoms": (122, 120),
}
TENTH_MM = Calibration((0.1, 0.1), "given by the user")


def skull(origin=Origin.PLACED, error=None, **moved):
    points = {label: (0, *point) for label, point in MIDLINE.items()}
    for label, (x, y, z) in LEFT.items():
        points |= {f"{label}_L": (x, y, z), f"{label}_R": (-x, y, z)}
    return Landmarks(_landmarks(points | moved, origin, error))


def tracing(origin=Origin.PLACED, error=None, whole=True, **moved):
    points = PROFILE | (TEETH_AND_NOSE if whole else {}) | moved
    return Landmarks(
        _landmarks({at: p and (*p, 0) for at, p in points.items()}, origin, error), Modality.LATERAL, TENTH_MM
    )


def rigid_motion(seed, flat=False):
    random, matrix = np.random.default_rng(seed), np.eye(4)
    axes = np.array([0, 0, 1] if flat else [1, 1, 1])
    matrix[:3, :3] = Rotation.from_rotvec(random.uniform(-np.pi, np.pi, 3) * axes).as_matrix()
    matrix[:3, 3] = random.uniform(-300, 300, 3) * (1, 1, not flat)
    return matrix


def roughened(landmarks, seed, sd=1.0):
    random, axes = np.random.default_rng(seed), (1, 1, landmarks.modality is Modality.CT)
    return landmarks.with_points(
        {
            label: Landmark.at(point.position + random.normal(0, sd, 3) * axes, point.origin, point.error)
            for label, point in landmarks.located.items()
        }
    )


def _landmarks(points, origin, error):
    return {label: Landmark.at(at, origin, error) if at else Landmark() for label, at in points.items()}
