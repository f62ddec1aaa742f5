"""What is known about a case, as tables, pictures and pages."""
