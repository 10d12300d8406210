"""Kubernetes itself: a client, and the pure verdicts that gates share. Nothing here imports Pulumi."""
