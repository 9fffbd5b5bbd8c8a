"""What pigsim may write, and where: no output replaces a file of the user's."""
