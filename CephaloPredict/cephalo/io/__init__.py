"""Reading and writing scans, radiographs, landmarks, tables and model files."""
