"""The border between the core's values, in LPS, and the nodes of the scene, in RAS."""
