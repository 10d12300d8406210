# For Ubuntu 24.04. Installs containerd $2 unless there is a runtime, and version $1 of the packages that follow.
version=$1 containerd=$2
shift 2
add_source() {
    curl --fail --silent --show-error --location --retry 5 --output "/etc/apt/keyrings/$1.asc" "$2"
    echo "deb [signed-by=/etc/apt/keyrings/$1.asc] $3" > "/etc/apt/sources.list.d/$1.list"
}

printf 'overlay\nbr_netfilter\n' > /etc/modules-load.d/kubernetes.conf
modprobe --all overlay br_netfilter
printf 'net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\n' > /etc/sysctl.d/90-kubernetes.conf
sysctl --quiet --load /etc/sysctl.d/90-kubernetes.conf

mkdir -p /etc/apt/keyrings
packages=https://pkgs.k8s.io/core:/stable:/v${version%.*}/deb
add_source kubernetes "$packages/Release.key" "$packages/ /"
if command -v containerd > /dev/null || command -v crio > /dev/null; then
    apt update
else
    . /etc/os-release
    docker=https://download.docker.com/linux/$ID
    add_source docker "$docker/gpg" "$docker $VERSION_CODENAME stable"
    apt update
    mkdir -p /etc/containerd
    containerd_config > /etc/containerd/config.toml
    install_and_hold containerd.io "$containerd"
fi
# It has version numbers of its own, and only a person at the host needs it.
apt install cri-tools || echo "crictl was not installed." >&2
for package in "$@"; do
    install_and_hold "$package" "$version"
done
