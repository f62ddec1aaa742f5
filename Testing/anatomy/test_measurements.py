"""Measurements against values worked out by hand, and what must never change them."""

from dataclasses import replace
from math import acos, atan2, cos, degrees, hypot, pi, radians, sin, sqrt

import numpy as np
import pytest

from cephalo.anatomy.analyses import analysis
from cephalo.anatomy.calibration import magnified, ruler_calibration, size_warning
from cephalo.anatomy.catalogue import measurement_definitions
from cephalo.anatomy.findings import assess
from cephalo.anatomy.landmarks import Calibration, Landmark, Modality, Origin
from cephalo.anatomy.measurements import measure, measure_many
from cephalo.anatomy.planes import Plane, head_frame, head_planes
from cephalo.errors import InputError
from cephalo.io.landmarks import read_landmarks
from Testing.anatomy.heads import TENTH_MM, rigid_motion, roughened, skull, tracing


def slope(forward, down):
    return degrees(atan2(down, forward))


CT_BY_HAND = {
    "N-ANS": 52,
    "FO-FO": 100,
    "M-M": 70,
    "Or-Or": 70,
    "Sf-N-A": slope(14, 68),
    "N-Po-Pr_L": degrees(acos((3600 + 90 * 91 - 30 * 40) / sqrt(12600 * 13481))),
    "FO-Or-M_R": degrees(acos(-20 / 25)),
    "Po-Pr_L": sqrt(60**2 + 91**2 + 40**2),
    "Po-N_R": sqrt(60**2 + 90**2 + 30**2),
    "Id-Me": 41,
    "Go-Me-Go": 2 * slope(hypot(64, 30), 48),
    "Go-Sagittal_L": 48,
    "Co-Sagittal_R": 50,
    "Co-Sig_L": sqrt(3**2 + 12**2 + 16**2),
    "Go-Me_R": sqrt(48**2 + 64**2 + 30**2),
    "CoMed-CoLat_L": 16,
    "Me-Go-Co_L": degrees(acos((-48 * 2 - 64 * 6 - 30 * 60) / sqrt(7300 * 3640))),
    "Co-Go-FH_R": slope(hypot(2, 6), 60),
    "Ramus-sagittal_L": slope(60, 6),
    "Ramus-frontal_L": slope(60, 2),
    "Ramus-frontal_R": slope(60, 2),
    "Me-Sagittal": 0,
    "SNA": slope(10, 68),
    "FMA": slope(64, 30),
    "Go-Me_proj": hypot(64, 30),
}
SN, NB, NPG, MP = slope(70, -10), slope(-5, 100), slope(-3, 114), slope(64, 32)
U1, L1, OP, PP, AB = slope(10, 23), slope(-13, 20), slope(32.5, 5), slope(52, 2), slope(-5, 40)
LATERAL_BY_HAND = {
    "SNA": 90 + SN,
    "SNB": 180 + SN - NB,
    "ANB": NB - 90,
    "SNPg": 180 + SN - NPG,
    "NAPg": slope(-3, 54) - 90,
    "NSGn": slope(65, 108) - SN,
    "FH-SN": -SN,
    "SN-GoGn": slope(69, 30) - SN,
    "FMA": MP,
    "Y-axis": slope(65, 108),
    "FH-NPg": 180 - NPG,
    "AB-NPg": NPG - AB,
    "ODI": AB - MP + PP,
    "APDI": 180 - AB + PP,
    "FHI": hypot(4, 78) / hypot(10, 120),
    "Bjork-sum": 360 + MP - SN,
    "Ar-Go-Me": MP - slope(-10, -45),
    "U1-NA": 90 - U1,
    "U1-NA-mm": 5,
    "L1-NB": L1 - NB,
    "L1-NB-mm": (2 * 100 + 79 * 5) / hypot(5, 100),
    "UI-SN": 180 - U1 + SN,
    "UI-LI": 180 - (L1 - U1),
    "IMPA": L1 - MP,
    "FMIA": 180 - L1,
    "L1-OP": L1 - OP - 90,
    "SN-OP": OP - SN,
    "Wits": 5,
    "Wits-bisected": 5 * cos(radians(OP)) - 40 * sin(radians(OP)),
    "Overjet": 3 * cos(radians(OP)) + 4 * sin(radians(OP)),
    "Overbite": 4 * cos(radians(OP)) - 3 * sin(radians(OP)),
    "MW": 5,
    "A-Nperp": 0,
    "Pg-Nperp": -3,
    "A-NPg": 60 * 3 / hypot(3, 114),
    "Co-Gn": hypot(77, 87),
    "Max.E": (48 * 52 + 8 * 2) / hypot(52, 2),
    "Stoms-UI": 3,
    "LL-EP": (-14 * 66 + 42 * 20) / hypot(20, 66),
    "H-angle": slope(-9, 39) - NB,
    "Z-angle": 180 - slope(-9, 39),
    "Cm-Sn-UL": slope(3, 15) - slope(8, -6),
}


def values(landmarks, wanted=None, **options):
    return {
        label: each.value for label, each in measure(landmarks, wanted or measurement_definitions(), **options).items()
    }


def test_ct_measurements_equal_those_worked_out_by_hand():
    assert values(skull(), CT_BY_HAND) == pytest.approx(CT_BY_HAND, abs=1e-9)


def test_lateral_measurements_equal_those_worked_out_by_hand():
    assert values(tracing(), LATERAL_BY_HAND) == pytest.approx(LATERAL_BY_HAND, abs=1e-9)


@pytest.mark.parametrize("mirror", [1, -1])
def test_image_001_gives_the_challenges_values_and_classes(real_data, mirror):
    landmarks = read_landmarks(real_data / "lateral/isbi2015/001-senior.txt", spacing_mm=0.1)
    rows = assess(landmarks.transformed(np.diag([mirror, 1, 1, 1])), analysis("isbi"))
    assert [round(row.measurement.value, 3) for row in rows] == [
        -3.889,
        87.939,
        84.05,
        51.936,
        99.023,
        0.651,
        33.228,
        -1.166,
    ]
    assert [row.class_ for row in rows] == [3, 3, 2, 3, 3, 1, 2, 3]
    assert not any(row.finding for row in rows)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("head", [skull, tracing])
def test_no_value_or_error_changes_with_rigid_motion_or_point_order(head, seed):
    landmarks = roughened(head(), seed)
    moved = landmarks.transformed(rigid_motion(seed, flat=head is tracing))
    order = np.random.default_rng(seed).permutation(list(moved)).tolist()
    shuffled = replace(moved, points={label: moved[label] for label in order})
    before, after = (measure(each, measurement_definitions()).values() for each in (landmarks, shuffled))
    assert [each.value for each in after] == pytest.approx([each.value for each in before], abs=1e-7)
    assert [each.error or 0 for each in after] == pytest.approx([each.error or 0 for each in before], rel=1e-2)


@pytest.mark.parametrize("flip", [(-1, 1), (1, -1), (-1, -1)])
def test_a_tracing_measures_alike_whichever_way_it_faces(flip):
    assert values(tracing().transformed(np.diag([*flip, 1, 1]))) == pytest.approx(values(tracing()))


def test_ras_taken_for_lps_is_only_a_turn():
    head = roughened(skull(), 1)
    assert values(head.transformed(np.diag([-1, -1, 1, 1]))) == pytest.approx(values(head))


def test_many_cases_at_once_measure_as_each_alone():
    heads = [roughened(skull(), 0), roughened(skull(Me=None), 1), roughened(skull(Po_L=None), 2)]
    labels = list(skull())
    table = measure_many([head.positions(labels) for head in heads], labels, CT_BY_HAND)
    alone = np.array([list(values(head, CT_BY_HAND).values()) for head in heads], dtype=float)
    np.testing.assert_allclose(table, alone, atol=1e-9)


def test_a_lengths_error_is_that_of_its_two_ends():
    error = measure(tracing(error=2.0), ["S-N"])["S-N"].error
    assert error == pytest.approx(sqrt(2) * 2.0 / sqrt(pi / 2), rel=1e-4)


@pytest.mark.parametrize(("head", "wanted"), [(skull, ["Go-Sagittal_L", "Ramus-frontal_R"]), (tracing, ["ANB", "ODI"])])
def test_propagated_errors_match_simulated_ones(head, wanted):
    landmarks, is_ct = head(error=1.0), head is skull
    noise = np.random.default_rng(0).normal(size=(4000, len(landmarks), 3)) * (1, 1, is_ct)
    noise /= np.linalg.norm(noise, axis=-1).mean()
    simulated = measure_many(landmarks.positions(landmarks) + noise, list(landmarks), wanted, landmarks.modality)
    assert [each.error for each in measure(landmarks, wanted).values()] == pytest.approx(
        simulated.std(axis=0), rel=0.05
    )


def test_a_measurement_has_the_weakest_origin_of_its_points_and_of_its_planes():
    head = skull().with_points({"Sf": replace(skull()["Sf"], origin=Origin.DETECTED)})
    origins = {label: each.origin for label, each in measure(head, ["Go-Me_L", "Go-Sagittal_L"]).items()}
    assert origins == {"Go-Me_L": Origin.PLACED, "Go-Sagittal_L": Origin.DETECTED}


@pytest.mark.parametrize(
    ("moved", "label", "note"),
    [
        ({"Me": None}, "Id-Me", "It needs Me."),
        ({"Id": (0, -80, -90)}, "Id-Me", "Id and Me are the same point."),
        ({"Go_L": (-48, -16, -60), "Go_R": (48, -16, -60)}, "Go-Me_L", "swapped in Go_L"),
        ({"Or_L": (35, 0, 0), "Or_R": (-35, 0, 0)}, "Co-Go-FH_L", "Po_L, Po_R, Or_L and Or_R lie on one line."),
    ],
)
def test_what_cannot_be_measured_has_no_value_and_names_the_points(moved, label, note):
    measurement = measure(skull(**moved), [label])[label]
    assert measurement.value is None
    assert note in measurement.note


def test_a_head_with_every_side_swapped_is_not_measured_as_its_mirror_image():
    assert values(skull().transformed(np.diag([-1, 1, 1, 1])), ["Go-Me_L", "Id-Me"]) == {"Go-Me_L": None, "Id-Me": 41}


def test_no_mandible_point_moves_the_planes():
    assert head_planes(skull(Me=(9, -70, -95), Go_L=None)) == head_planes(skull())


def test_a_midsagittal_plane_set_by_hand_is_used_whichever_way_it_faces():
    for side in (1, -1):
        found = values(skull(), ["Go-Sagittal_L", "Me-Sagittal"], midsagittal=Plane((3, 0, 0), (side, 0, 0)))
        assert found == pytest.approx({"Go-Sagittal_L": 45, "Me-Sagittal": -3})


def test_the_frankfort_frame_stands_any_head_upright():
    tilted = skull().transformed(rigid_motion(3))
    np.testing.assert_allclose(
        tilted.transformed(head_frame(tilted)).positions(tilted), skull().positions(tilted), atol=1e-9
    )
    with pytest.raises(InputError, match="Po_L"):
        head_frame(skull(Po_L=None))


def test_without_calibration_angles_and_ratios_work_and_lengths_wait():
    measured = measure(tracing().calibrated(None), ["SNA", "FHI", "N-Me"])
    assert [measured[label].value for label in ("SNA", "FHI")] == pytest.approx([90 + SN, LATERAL_BY_HAND["FHI"]])
    assert (measured["N-Me"].value, measured["N-Me"].note) == (None, "Lengths wait for calibration.")


def test_a_ruler_calibrates_and_magnification_shortens_only_lengths():
    ruler = ruler_calibration((10, 10), (310, 410), 40)
    assert values(tracing().calibrated(ruler), ["MW"]) == pytest.approx({"MW": 4})
    corrected = tracing().calibrated(magnified(TENTH_MM, 1.25))
    assert values(corrected, ["MW", "FMA"]) == pytest.approx({"MW": 4, "FMA": MP})
    with pytest.raises(InputError, match="already life-size"):
        magnified(ruler, 1.1)


def test_a_ruler_keeps_the_shape_of_oblong_pixels():
    ruler = ruler_calibration((0, 0), (0, 100), 30, Calibration((0.1, 0.2), "DICOM"))
    assert ruler.spacing_mm == pytest.approx((0.15, 0.3))


def test_a_spacing_that_makes_an_impossible_head_is_warned_of():
    assert not size_warning(tracing())
    assert "check the pixel spacing" in size_warning(tracing().calibrated(Calibration((1, 1), "a guess")))


def test_a_ct_never_lends_a_length_in_space_to_a_radiographs_id():
    assert analysis("mcnamara").measurement_ids(Modality.CT)[:2] == ("Co-A_proj", "Co-Gn_proj")
    assert values(skull(), ["Go-Me", "Ar-Go_proj"]) == {"Go-Me": None, "Ar-Go_proj": None}


def test_a_placed_midpoint_counts_and_an_estimated_one_follows_its_ends():
    for origin, expected in ((Origin.PLACED, 45), (Origin.ESTIMATED, 0)):
        landmarks = tracing().with_points({"UL6": Landmark.at((81, 106, 0), origin)})
        assert values(landmarks, ["Wits"])["Wits"] == pytest.approx(
            5 * cos(radians(expected)) - 40 * sin(radians(expected))
        )
