"""The gates of a kubeadm cluster."""
