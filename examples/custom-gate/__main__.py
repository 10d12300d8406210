"""Hands out a database's address only once the database accepts connections."""

import pulumi
from checks import PortIsOpen

import firstup

config = pulumi.Config()
# In a real program this is an output of the database's resource.
host = pulumi.Output.from_input(config.require("host"))
port = config.get_int("port") or 5432

gate = firstup.CustomGate("database", host.apply(lambda known: PortIsOpen(host=known, port=port)), timeout="5m")
pulumi.export("host", gate.guard(host))
