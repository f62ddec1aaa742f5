"""Tracing lateral cephalograms."""
