"""Add-ons on any cluster: what they are (`args`, `catalog`, `addon`), their order (`plan`), their resources."""
