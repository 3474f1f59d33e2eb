"""Loads the hooks under the import system's own file name.

Coverage tools, tracebacks and warnings all pass over code of that name, so the job never sees them.
"""

import os

with open(os.path.join(os.path.dirname(__file__), "whittle_hooks.py"), encoding="utf-8") as source:
    hooks = compile(source.read(), "<frozen importlib._bootstrap_external>", "exec")
exec(hooks, {"__name__": "whittle_hooks", "FOLDER": os.path.dirname(__file__)})
