"""From grey values to cranium and mandible."""
