"""The gates that only EKS uses."""
