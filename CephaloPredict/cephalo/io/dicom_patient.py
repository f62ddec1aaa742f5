"""What a DICOM header says of the person."""

import re
from datetime import date

import pydicom

from cephalo.anatomy.patient import Patient, Sex

_YEARS_IN = {"D": 1 / 365.25, "W": 7 / 365.25, "M": 1 / 12, "Y": 1.0}
_SEXES = {"F": Sex.FEMALE, "M": Sex.MALE}
_OLDEST_YEARS = 110


def patient_of(header: pydicom.Dataset) -> Patient:
    """Return age, sex, name and id, as far as the header holds believable ones."""
    name = " ".join(str(header.get("PatientName") or "").replace("^", " ").split())
    sex = _SEXES.get(str(header.get("PatientSex") or "").strip().upper())
    return Patient(_age_years(header), sex, name or None, str(header.get("PatientID") or "") or None)


def _age_years(header: pydicom.Dataset) -> float | None:
    if stated := re.fullmatch(r"(\d{1,3})([DWMY])", str(header.get("PatientAge") or "").strip()):
        years = int(stated[1]) * _YEARS_IN[stated[2]]
    else:
        try:
            born, seen = (date.fromisoformat(str(header.get(key))) for key in ("PatientBirthDate", "StudyDate"))
        except ValueError:
            return None
        years = round((seen - born).days / 365.25, 1)
    # Anonymisers write an age of zero, or a birth in 1900.
    return years if 0 < years < _OLDEST_YEARS else None
