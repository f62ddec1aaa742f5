"""Finding the head, its bones and its landmarks in a CT."""
