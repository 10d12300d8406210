# Issues the API server's certificate anew in the folder $1, where the running server reloads it.
# The config on standard input names $1/new, so that a failure leaves the old one in place.
set -eu
umask 077
trap 'rm -rf "$1/new"' EXIT
mkdir "$1/new"
ln -s "$1/ca.crt" "$1/ca.key" "$1/new"
kubeadm init phase certs apiserver --config /dev/stdin
mv "$1/new/apiserver.key" "$1/new/apiserver.crt" "$1"
