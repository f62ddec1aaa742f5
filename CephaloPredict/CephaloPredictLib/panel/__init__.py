"""The panel for one patient, a file a section."""
