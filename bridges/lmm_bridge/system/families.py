"""A script's own process where there is no fork, with all that it starts.

`Family(command, variables, report)` starts it with pipes as its standard streams. `join()`, in
that process, gives the descriptor of `report`. The family ends with its maker at the latest.
"""

import sys

if sys.platform == "win32":
    from .windows_family import Family, join
else:
    from .unix_family import Family, join

__all__ = ["Family", "join"]
