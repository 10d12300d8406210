#!/bin/sh
# The start of each script that deals with packages or with containerd.
set -eu
umask 022  # apt reads keys as a user of its own.
export DEBIAN_FRONTEND=noninteractive LC_ALL=C

# Ubuntu's daily updates take apt's locks at any time, and apt itself can wait for only one of them.
patiently() {
    give_up_at=$(($(date +%s) + 600))
    until said=$("$@" 2>&1); do
        printf '%s\n' "$said" >&2
        case $said in *"Could not get lock"* | *"locked by another process"*) ;; *) return 1 ;; esac
        [ "$(date +%s)" -lt "$give_up_at" ] || return 1
        sleep 2
    done
    printf '%s\n' "$said"
}
apt() {
    patiently apt-get --yes --quiet --option Acquire::Retries=5 --option Dpkg::Options::=--force-confold "$@"
}
install_and_hold() {
    apt install --allow-change-held-packages --allow-downgrades "$1=$2-*"
    patiently apt-mark hold "$1"
}

containerd_version() { containerd --version | cut -d ' ' -f 3 | sed 's/^v//'; }
# containerd 2 reads this form too. A host whose file is exactly this may have its package upgraded.
containerd_config() {
    cat <<END
version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }
END
}
