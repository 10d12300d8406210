"""The IDs of the machine images that the simulated EC2 knows. Any other ID boots the same disk on any type."""

BY_ARCHITECTURE = {"x86_64": "ami-05a4db0c5a4db0c50", "arm64": "ami-05a4db0c5a4db0a64"}
EARLIER_IMAGE = "ami-00000000000001330"
"""Its hosts start with the Kubernetes before the sandbox's own."""
