# Moves the containerd that install.sh put here to version $1. Containers keep running while it restarts.
set -eu
if ! dpkg-query --status containerd.io > /dev/null 2>&1; then
    echo "Its containerd is not the package containerd.io, so \`containerd_version\` cannot move it. Undo the edit." >&2
    exit 1
fi
export DEBIAN_FRONTEND=noninteractive
apt-get --quiet --option Acquire::Retries=5 update
apt-get --yes --quiet --option DPkg::Lock::Timeout=300 --option Dpkg::Options::=--force-confold \
    install --allow-change-held-packages --allow-downgrades "containerd.io=$1-*"
apt-mark hold containerd.io
