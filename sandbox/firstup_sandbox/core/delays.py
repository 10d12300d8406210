"""How long things take on the real clouds, in seconds."""

import random
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Delay:
    shortest: float
    typical: float
    longest: float
    tail: float = field(default=0.1, repr=False)
    """How often hostile timing goes beyond `longest`."""
    worst: float = field(default=2, repr=False)
    """How far it goes at most, as a multiple. That stays within the providers' own timeouts."""

    def draw(self, seed: int | None, subject: str) -> float:
        """The same seed and subject give the same delay, in whatever order things happen."""
        if seed is None:
            return self.typical
        return round(random.Random(f"{seed} {subject} {self}").triangular(self.shortest, self.longest, self.typical), 1)

    def draw_tail(self, rng: random.Random) -> float | None:
        if rng.random() >= self.tail:
            return None
        return round(self.longest * min(rng.paretovariate(1.5), self.worst), 1)


def _late_dns(shortest: float, typical: float, longest: float) -> Delay:
    return Delay(shortest, typical, longest, tail=0.5, worst=5)


# Recorded creates include the provider's polling, so the typical delay is a few seconds under their median.
NAT_CREATE = Delay(85, 100, 136)
NAT_DELETE = Delay(40, 55, 70)
CLUSTER_CREATE = Delay(344, 430, 619)
CLUSTER_UPGRADE = Delay(400, 480, 600)
CLUSTER_UPDATE = Delay(30, 60, 120)
CLUSTER_DELETE = Delay(120, 180, 300)
ACCESS_TAKES_EFFECT = Delay(8, 15, 25)
NODE_BOOT = Delay(70, 120, 160)
NODES_GIVE_UP = Delay(1100, 1200, 1400, tail=0)
NODE_GROUP_UPDATE = Delay(10, 20, 40)
NODE_ROLL = Delay(180, 300, 420, tail=0)  # Each batch of a rolling update, with its new nodes' boot.
NODE_GROUP_DELETE = Delay(90, 130, 240)
POD_START = Delay(3, 5, 9)
ADDON_INSTALL = Delay(7, 12, 27)
ADDON_RECOVERY = Delay(875, 895, 930, tail=0)
ADDON_DELETE = Delay(3, 6, 15)
WEBHOOK_START = Delay(15, 30, 60)
ADDON_RECONCILE = Delay(30, 60, 300)
BALANCER_STEP = Delay(3, 6, 12)
INTERFACE_LINGERS = Delay(240, 330, 480)
FARGATE_PROFILE = Delay(100, 140, 240)
FARGATE_BOOT = Delay(30, 45, 60)
KARPENTER_BOOT = Delay(30, 40, 60)
HOST_BOOT = Delay(20, 35, 60)  # An instance is `running` well before its sshd answers.

# Until the last of a zone's name servers has a change.
ROUTE53_CHANGE = _late_dns(25, 45, 120)
SCALEWAY_DNS_CHANGE = _late_dns(10, 30, 90)
MANUAL_DNS_CHANGE = _late_dns(5, 20, 60)
BALANCER_PROVISION = Delay(140, 150, 160)
BALANCER_NAME_AFTER_ACTIVE = _late_dns(30, 90, 240)

KAPSULE_CREATE = Delay(5, 5, 6)
KAPSULE_WAKE = Delay(81, 150, 607)  # The control plane starts with the first pool, whose nodes boot after that.
KAPSULE_NAME = _late_dns(10, 25, 40)
KAPSULE_NODE_BOOT = Delay(45, 50, 60)
KAPSULE_NODES_LISTED = Delay(5, 10, 30)
KAPSULE_UPDATE = Delay(5, 10, 20)
KAPSULE_UPGRADE = Delay(120, 180, 300)
KAPSULE_POOL_DELETE = Delay(40, 90, 260)
KAPSULE_DELETE = Delay(5, 10, 20)
GATEWAY_STEP = Delay(4, 5, 7)
GATEWAY_ATTACH = Delay(11, 15, 20)
