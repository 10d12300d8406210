"""Pulumi itself: edges, provider settings, project files, and every use of its private parts."""
