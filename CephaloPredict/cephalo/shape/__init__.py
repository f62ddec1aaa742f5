"""The shape of the mandible: a statistical model, its fitting, and landmarks by definition."""
