# Runs `kubeadm $1`, which is init or join. $2 is the claim on this host, $3 the version and $4 the settings' digests.
# It holds a lock and writes to a file, so it runs to its end if the connection goes, and the next run waits for it.
set -eu
exec 9> /run/firstup.lock
flock 9
trap 'rm -f /run/firstup/kubeadm.yaml' EXIT
echo "$2" > /var/lib/firstup/claim
echo "$1" > /var/lib/firstup/entry
rm -f /var/lib/firstup/version
[ "$1" = join ] && quiet= || quiet=--skip-token-print
(umask 077 && : > /var/log/firstup-kubeadm.log)
kubeadm "$1" --config /run/firstup/kubeadm.yaml $quiet >> /var/log/firstup-kubeadm.log 2>&1 9>&-
echo "$4" > /var/lib/firstup/applied
echo "$3" > /var/lib/firstup/version
