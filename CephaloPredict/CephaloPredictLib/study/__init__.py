"""The panel for a cohort, a file a section."""
