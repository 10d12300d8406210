"""Helpers that know nothing of Pulumi, Kubernetes or any cloud."""
