"""Files of boxes: reading them for a count, and writing them."""
