"""One clip counted by every contender, many of them on many cores, and saved cases."""
