"""Suggesting landmarks, and learning and scoring the detectors that do it."""
