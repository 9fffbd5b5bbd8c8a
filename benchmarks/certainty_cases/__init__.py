"""The sound and faulty recordings of certainty.py. Each is a pure function of its seed."""
