"""Why a count was wrong, and where counters disagree."""
