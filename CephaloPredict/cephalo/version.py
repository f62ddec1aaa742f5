"""The release number; the copy inside Slicer has no package metadata to read it from."""

VERSION = "0.1.0"
