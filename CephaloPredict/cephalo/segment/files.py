"""Bone as a segmentation file that Slicer opens."""

import re
from pathlib import Path

import numpy as np
import SimpleITK as sitk  # noqa: N813

from cephalo.errors import InputError
from cephalo.io.scans import read_image, write_image
from cephalo.io.volume import Volume
from cephalo.segment.bone import CRANIUM, MANDIBLE, Bone

SEGMENTS = {CRANIUM: ("Cranium", (0.95, 0.9, 0.78)), MANDIBLE: ("Mandible", (0.55, 0.75, 0.9))}
"""The name and colour of each label."""
_LOWER_JAW = re.compile(r"mandib|lower[ _-]?(jaw|teeth)", re.IGNORECASE)
_UPPER_JAW = re.compile(r"crani|skull|maxill|upper|bone|teeth", re.IGNORECASE)


def write_bone(path: Path, bone: Bone) -> None:
    """Write a .seg.nrrd with a named segment for each of cranium and mandible."""
    image = bone.to_image()
    extent = " ".join(f"0 {count - 1}" for count in image.GetSize())
    for number, (label, (name, colour)) in enumerate(SEGMENTS.items()):
        fields = {"ID": name, "Name": name, "LabelValue": label, "Layer": 0, "Extent": extent}
        for key, value in (fields | {"Color": " ".join(map(str, colour))}).items():
            image.SetMetaData(f"Segment{number}_{key}", str(value))
    image.SetMetaData("Segmentation_MasterRepresentation", "Binary labelmap")
    write_image(path, image)


def label_of_segment(name: str) -> int:
    """Return `MANDIBLE` or `CRANIUM` by a segment's name, or 0 if it names neither."""
    return MANDIBLE if _LOWER_JAW.search(name) else CRANIUM if _UPPER_JAW.search(name) else 0


def read_bone(path: Path) -> Bone:
    """Read a segmentation. Segments count by their names; a label map with no names must use labels 1 and 2."""
    image = read_image(path)
    volume = Volume.from_image(image)
    layers = volume.voxels.reshape(*volume.voxels.shape[:3], -1)
    segments = [key.removesuffix("Name") for key in image.GetMetaDataKeys() if re.fullmatch(r"Segment\d+_Name", key)]
    if not segments:
        values = np.unique(layers[layers != 0])
        if len(values) == 1:
            return Bone((layers[..., 0] != 0).astype(np.uint8), volume.ijk_to_lps)
        if values.tolist() != [CRANIUM, MANDIBLE]:
            raise InputError(f"{path.name} has {len(values)} unnamed labels; use 1 for cranium and 2 for mandible.")
        return Bone(layers[..., 0].astype(np.uint8), volume.ijk_to_lps)
    names = {segment: image.GetMetaData(f"{segment}Name") for segment in segments}
    labels = {
        segment: label_of_segment(name) if len(names) > 1 else label_of_segment(name) or CRANIUM
        for segment, name in names.items()
    }
    if not any(labels.values()):
        raise InputError(
            f"None of the segments of {path.name} ({', '.join(names.values())}) is named Cranium or Mandible."
        )
    voxels = np.zeros(layers.shape[:3], np.uint8)
    for segment in sorted(labels, key=labels.__getitem__):
        layer, value = (_number(image, segment + key, default) for key, default in (("Layer", 0), ("LabelValue", 1)))
        voxels[layers[..., layer] == value] = labels[segment]
    return Bone(voxels, volume.ijk_to_lps)


def _number(image: sitk.Image, key: str, default: int) -> int:
    return int(image.GetMetaData(key)) if image.HasMetaDataKey(key) else default
