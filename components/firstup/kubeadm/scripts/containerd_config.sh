# Gives a containerd that has only its package's settings those that a kubelet needs. Containers keep running.
mkdir -p /etc/containerd
[ ! -e /etc/containerd/config.toml ] || mv /etc/containerd/config.toml /etc/containerd/config.toml.before-firstup
containerd_config > /etc/containerd/config.toml
systemctl restart containerd
