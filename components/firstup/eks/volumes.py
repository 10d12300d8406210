"""The sizes and speeds that EC2 takes for a volume. botocore has them in its prose only."""

from typing import NamedTuple

from firstup.spec import Invalid


class _Limits(NamedTuple):
    sizes: range
    iops: range = range(0)
    iops_per_gib: int = 0


_GP3_BASELINE = 3000
"""The IOPS that a gp3 volume of any size has."""
_GP3_IOPS_PER_MIB = 4
_LIMITS = {
    "gp2": _Limits(range(1, 16_385)),
    "gp3": _Limits(range(1, 65_537), range(_GP3_BASELINE, 80_001), 500),
    "io1": _Limits(range(4, 16_385), range(100, 64_001), 50),
    "io2": _Limits(range(4, 65_537), range(100, 256_001), 1000),
}


def iops_for(throughput: int | None) -> int | None:
    """None where the baseline of gp3 is enough."""
    needed = (throughput or 0) * _GP3_IOPS_PER_MIB
    return needed if needed > _GP3_BASELINE else None


def require_possible(kind: str, size: int | None, iops: int | None, throughput: int | None) -> None:
    """Raises `Invalid`. None is a value that is left out or not known yet."""
    limits = _LIMITS[kind]
    for key, value, allowed in (("size", size, limits.sizes), ("iops", iops, limits.iops)):
        if value is not None and value not in allowed:
            raise Invalid(f"must be from {allowed[0]} to {allowed[-1]} for {kind}.", key)
    needed = iops_for(throughput)
    if iops and needed and iops < needed:
        raise Invalid(f"is too low for this `throughput`. Raise it to {needed}, or remove the key.", "iops")
    rate = iops or needed
    if size and rate and rate > max(size * limits.iops_per_gib, _GP3_BASELINE if kind == "gp3" else 0):
        least = -(-rate // limits.iops_per_gib)
        message = f"is too small for {rate} IOPS: {kind} has {limits.iops_per_gib} for each GiB. Raise it to {least}."
        raise Invalid(message, "size")
