"""Which measurements are predicted from which, unless the user says otherwise."""

CT_INPUTS = (
    *("N-ANS", "FO-FO", "M-M", "Or-Or", "Sf-N-A"),
    *(f"{name}_{side}" for name in ("N-Po-Pr", "FO-Or-M", "Po-Pr", "Po-N") for side in "LR"),
)
CT_TARGETS = (
    *("Id-Me", "Go-Me-Go"),
    *(f"{name}_L" for name in ("Go-Sagittal", "Co-Sagittal", "Co-Sig", "Go-Me", "CoMed-CoLat", "Me-Go-Co", "Co-Go-FH")),
)
# Ar lies on the condyle and the incisors tip to meet the lower teeth, so either would leak the answer.
LATERAL_INPUTS = ("S-N", "N-ANS", "ANS-PNS", "S-PNS", "N-A", "Po-Or", "Po-N", "Po-A", "SNA", "FH-SN", "SN-PP")
LATERAL_TARGETS = ("Go-Me", "Ar-Go", "Ar-Gn", "N-Me", "ANS-Me", "S-Go", "SNB", "SNPg", "SN-GoMe", "Ar-Go-Me")

FOLDING_ANGLES = ("Co-Go-FH_L", "Co-Go-FH_R")
"""Angles between a line and a plane, which cannot pass 90°."""
