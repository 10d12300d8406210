"""Machines: namespaces with real sshd, containerd, kubelet and kubeadm."""
