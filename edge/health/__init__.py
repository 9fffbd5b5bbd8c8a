"""Whether the camera can see: what its pictures say against the boxes that were found in them."""
