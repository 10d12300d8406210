"""The cluster that the stack's `firstup:cluster` describes."""

import gc

import pulumi

import firstup

gc.set_threshold(1_000_000)  # A cloud's SDK loads many objects and little garbage; collecting it slows every run.

cluster = firstup.cluster_from_config()

for name, value in cluster.outputs.items():
    pulumi.export(name, value)

gc.freeze()  # Or Python would search all those objects for garbage as it exits.
