"""Prints the ledger's events on a pickled gate and tracks, with all that lists doubts taken out.

Kernels cannot be replaced once they are compiled, so this runs with NUMBA_DISABLE_JIT=1.
"""

import inspect
import json
import pickle
import sys

from pigsim.counting.counters.ledger import doubts

for name, function in inspect.getmembers(doubts, inspect.isfunction):
    if function.__module__ == doubts.__name__:
        setattr(doubts, name, lambda *_: None)

from pigsim.counting.counters.ledger.counter import LedgerCounter  # noqa: E402

gate, tracks = pickle.load(sys.stdin.buffer)
counter = LedgerCounter(gate)
print(json.dumps([counter.count(tracks).as_records(), counter.take_doubts()]))
