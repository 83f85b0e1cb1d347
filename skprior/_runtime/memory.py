"""How much memory this process may take before it is killed or refused."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil


class Allowance(NamedTuple):
    """A number of bytes, and what sets it, as in "this machine has"."""

    n_bytes: int
    source: str


def memory_allowance() -> Allowance:
    """Give the tightest of the machine's, the container's and the process's limits."""
    limits = [Allowance(psutil.virtual_memory().total, "this machine has")]
    used = psutil.Process().memory_info()
    limits += [
        Allowance(limit, "this container or job is limited to")
        for limit in cgroup_limits()
    ]
    if sys.platform != "win32":
        import resource

        # These count the libraries and stacks that are already mapped.
        for kind, taken in [
            (resource.RLIMIT_AS, used.vms),
            (resource.RLIMIT_DATA, getattr(used, "data", 0)),
        ]:
            limit = resource.getrlimit(kind)[0]
            if limit != resource.RLIM_INFINITY:
                left = max(limit - taken, 0)
                limits.append(Allowance(left, "this process's limit (ulimit) leaves"))
    return min(limits)


def cgroup_limits(root: Path = Path("/")) -> Iterator[int]:
    """Give the memory limits of this process's Linux control group and its parents."""
    try:
        groups = (root / "proc/self/cgroup").read_text("utf-8", "surrogateescape")
    except OSError:
        return
    for line in groups.splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers:  # Version 2 has one tree for all controllers.
            tree, file = root / "sys/fs/cgroup", "memory.max"
        elif "memory" in controllers.split(","):
            tree, file = root / "sys/fs/cgroup/memory", "memory.limit_in_bytes"
        else:
            continue
        # A container may see its own group as the top, whatever the name says.
        group = PurePosixPath(name.lstrip("/"))
        for folder in [group, *group.parents]:
            with suppress(OSError, ValueError):  # No limit is spelt "max".
                yield int((tree / folder / file).read_bytes())
