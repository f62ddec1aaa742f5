"""The steps from an image to a result, for one case or a folder of them."""
