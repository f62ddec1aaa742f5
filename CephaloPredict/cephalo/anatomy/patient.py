"""What is known of the person, as far as norms and findings depend on it."""

from dataclasses import dataclass
from enum import StrEnum


class Sex(StrEnum):
    """The sex by which norms are tabled."""

    FEMALE = "female"
    MALE = "male"


class Bite(StrEnum):
    """How the jaws meet. Unless they are closed, whatever relates the mandible to the skull is off."""

    CLOSED = "closed"
    OPEN = "open"
    TOOTHLESS = "toothless"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Patient:
    """Age and sex choose the norms. Name and id reach a report only when the user asks for them."""

    age_years: float | None = None
    sex: Sex | None = None
    name: str | None = None
    id: str | None = None


def sex_of(text: str) -> Sex:
    """Return the sex that a word or its first letter names; ValueError for anything else."""
    word = text.strip().casefold()
    return Sex({"f": "female", "m": "male"}.get(word, word))
