#!/usr/bin/env bash
# Runs `unshare ARGUMENTS` as root: that of a new user namespace or, where there can be none, as in a chroot, the real one.
if unshare --map-root-user true 2>/dev/null; then
  exec unshare --map-root-user "$@"
fi
exec unshare --propagation unchanged "$@"
