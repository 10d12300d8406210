"""Checks of what a deployment will need, made before its minutes are spent. They change nothing."""
