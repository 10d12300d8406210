# Takes Kubernetes off this host. Its etcd member has been removed already.
set -eu
exec 9> /run/firstup.lock
flock 9
# With this file kubeadm would call an API that may be gone, for minutes.
rm -f /etc/kubernetes/admin.conf /var/lib/firstup/version
kubeadm reset --force 9>&-
rm -rf /var/lib/etcd/member
# The host is its stack's until the claim's gate goes.
find /var/lib/firstup -mindepth 1 -maxdepth 1 ! -name stack ! -name claim-gate -exec rm -rf {} +
# They hold the pod range of the node that this was.
for link in cni0 flannel.1; do ip link delete "$link" 2> /dev/null || true; done
