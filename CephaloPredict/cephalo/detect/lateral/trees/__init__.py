"""Multiresolution regression voting by decision trees on SIFT patches. Using it needs no extra package."""
