# PID 1 of a host, in fresh namespaces. Arguments: its folder, name, gateway, two sets of programs, packages and addresses.
set -eu
root=$1/root name=$2 gateway=$3 programs=$4 earlier=$5 packages=$6 address=$7 public=${8:-}
echo started
read -r _  # The network card is in.

read_only() { mount --bind "$1" "$2"; mount -o remount,bind,ro "$2"; }
mount --bind "$root" "$root"
mount -t overlay overlay -o "lowerdir=$packages:/usr,upperdir=$1/usr,workdir=$1/work" "$root/usr"
mount --bind "$1/local" "$root/usr/local"
read_only "$programs" "$root/programs"
read_only "$earlier" "$root/earlier"
cd "$root"
for device in null zero full random urandom tty; do touch "dev/$device"; mount --bind "/dev/$device" "dev/$device"; done
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
mount -t proc proc proc
mount -t sysfs sysfs sys

# Cgroups and most kernel settings belong to the whole machine, so a host may only read them.
mount --rbind /sys/fs/cgroup sys/fs/cgroup
findmnt --list --noheadings --output TARGET --submounts --mountpoint "$root/sys/fs/cgroup" |
    while read -r target; do mount -o remount,bind,ro "$target"; done
for group in fs kernel vm; do read_only "proc/sys/$group" "proc/sys/$group"; done
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    copy=$(mktemp -p "$1")
    echo "${setting#*=}" > "$copy"
    [ ! -e "proc/sys/${setting%=*}" ] || mount --bind "$copy" "proc/sys/${setting%=*}"
done

pivot_root . mnt
export PATH=/usr/local/bin:/usr/sbin:/usr/bin
hash -r
umount --lazy /mnt
mount --make-rshared /
busybox hostname "$name"
echo 1 > /proc/sys/net/ipv4/ip_forward
ip -batch - <<END
link set lo up
link set eth0 up
address add $address/32 dev eth0
route add $gateway dev eth0
route add default via $gateway
END
[ -z "$public" ] || ip address add "$public/32" dev lo scope host

/usr/sbin/sshd -E /var/log/sshd.log
# Every container sees the host's programs. None sees the modules' settings, which kube-proxy likes to change.
mounts='{"destination": "/usr", "type": "bind", "source": "/usr", "options": ["rbind", "ro"]}'
mounts=$mounts', {"destination": "/programs", "type": "bind", "source": "/programs", "options": ["bind", "ro"]}'
mounts=$mounts', {"destination": "/earlier", "type": "bind", "source": "/earlier", "options": ["bind", "ro"]}'
mounts=$mounts', {"destination": "/sys/module", "type": "tmpfs", "source": "tmpfs"}'
# The default limit on open files may be above the machine's.
ctr oci spec | sed --null-data "s|\],\s*\"linux\"|, $mounts&|; s|\"rlimits\"|\"unused\"|" > /etc/containerd/base.json
systemctl start containerd
ctr --connect-timeout 300s --namespace k8s.io images import --snapshotter native /var/lib/images.tar
touch /run/booted

# What systemd's unit does: keep the kubelet running, once it has a config and unless it is stopped.
while :; do
    if [ -e /var/lib/kubelet/kubeadm-flags.env ] && [ ! -e /run/kubelet.stopped ]; then
        . /var/lib/kubelet/kubeadm-flags.env
        kubelet --config /var/lib/kubelet/config.yaml --config-dir /etc/kubelet.d --enforce-node-allocatable= \
            --kubeconfig /etc/kubernetes/kubelet.conf --bootstrap-kubeconfig /etc/kubernetes/bootstrap-kubelet.conf \
            $KUBELET_KUBEADM_ARGS >> /var/log/kubelet.log 2>&1 &
        echo $! > /run/kubelet.pid
        wait $! || true
        rm /run/kubelet.pid
    fi
    sleep 0.5
done
