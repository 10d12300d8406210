# Writes standard input to the file $1, for root alone. A lost connection leaves no half of it.
set -eu
umask 077
mkdir -p "${1%/*}"
cat > "${1%/*}/.unfinished"
mv "${1%/*}/.unfinished" "$1"
