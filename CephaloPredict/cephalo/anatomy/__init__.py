"""Landmarks, planes, measurements and norms."""
