# Prints what firstup needs to know about this host, as key=value lines.
flock --nonblock /run/firstup.lock true || echo busy=yes
[ ! -e /etc/kubernetes/kubelet.conf ] || echo in_cluster=yes
for fact in stack claim entry version applied claim-gate node-gate; do
    echo "$fact=$(cat "/var/lib/firstup/$fact" 2> /dev/null)"
done
echo "kubeadm=$(kubeadm version --output short 2> /dev/null)"
