"""What a count's own boxes, tracks and doubts say against it."""
