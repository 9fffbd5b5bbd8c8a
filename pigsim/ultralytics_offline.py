"""Settings that Ultralytics reads when it is imported. Each package that uses it imports this.

Left alone, it probes DNS, sends analytics, installs packages, prints to standard output and writes
to the user's configuration folder.
"""

import os

from pigsim.counting.cache_folder import cache_folder

os.environ.setdefault("YOLO_OFFLINE", "true")
os.environ.setdefault("YOLO_AUTOINSTALL", "false")
os.environ.setdefault("YOLO_VERBOSE", "false")
os.environ.setdefault("YOLO_CONFIG_DIR", str(cache_folder("ultralytics")))
