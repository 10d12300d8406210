# Prints what firstup needs to know about this host's containerd, as key=value lines. Without one it prints nothing.
command -v containerd > /dev/null || exit 0
file=/etc/containerd/config.toml
echo "version=$(containerd_version)"
if plugins=$(ctr plugins list 2> /dev/null) && ! echo "$plugins" | grep -Eq 'grpc\.v1 +cri .* ok *$'; then
    echo lacks_cri=yes
fi
if [ -d /run/systemd/system ] && ! containerd config dump 2> /dev/null | grep -q 'SystemdCgroup = true'; then
    echo bypasses_systemd=yes
fi
# Ubuntu's package has no file, and Docker's has this one setting.
grep -Evqs '^\s*(#|$|disabled_plugins = \["cri"\]\s*$)' "$file" || echo is_unconfigured=yes
if containerd_config | cmp -s - "$file" && apt-mark showhold 2> /dev/null | grep -qx containerd.io; then
    echo is_ours=yes
fi
