# Moves the containerd that install.sh put here to version $1. Containers keep running while it restarts.
[ "$(containerd_version)" != "$1" ] || exit 0
if ! dpkg-query --status containerd.io > /dev/null 2>&1; then
    echo "Its containerd is not the package containerd.io, so \`containerd_version\` cannot move it. Undo the edit." >&2
    exit 1
fi
apt update
install_and_hold containerd.io "$1"
