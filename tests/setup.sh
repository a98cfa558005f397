#!/usr/bin/env bash
# Sourced by the scripts beside it. Installs the test tools under build/tools, and puts them on PATH.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/build/tools
export PYTHONDONTWRITEBYTECODE=1

# install_python NAME REQUIREMENT...: an environment of its own, made again when the requirements change.
install_python() {
  local environment=$tools/$1
  shift
  [[ $(cat "$environment/installed" 2>/dev/null) == "$*" ]] && return
  python3 -m venv --clear "$environment"
  "$environment/bin/pip" install --quiet --disable-pip-version-check "$@"
  echo "$*" >"$environment/installed"
}

install_frameworks() { install_python frameworks jax==0.10.2 pandas==3.1.2 tensorflow-cpu==2.22.1; }

install_grpcurl() {
  command -v grpcurl >/dev/null && return
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$tools/grpcurl" --channel conda-forge grpcurl
  else
    # The last release that Debian 12's Go can build.
    command -v go >/dev/null || "$root/deploy/install-packages.sh" golang-go ca-certificates
    GOBIN=$tools/grpcurl/bin go install github.com/fullstorydev/grpcurl/cmd/grpcurl@v1.8.9
  fi
}

install_seaweedfs() {
  [[ -x $tools/seaweedfs/bin/weed ]] || command -v weed >/dev/null && return
  command -v micromamba >/dev/null || return 0
  micromamba create --yes --quiet --prefix "$tools/seaweedfs" --channel conda-forge seaweedfs=4.18
}

# Runs a command in a network of its own: profilers and XProf listen on every interface.
only_loopback() { "$root/tests/isolate.sh" --net sh -c 'ip link set lo up && exec "$@"' sh "$@"; }

"$root/deploy/install-packages.sh" ca-certificates chromium curl file fonts-dejavu-core graphviz haproxy iproute2 jq openssl libgtest-dev python3-venv zstd
mapfile -t requirements <"$root/tests/requirements.txt"
install_python python "${requirements[@]}"
export PATH=$tools/python/bin:$tools/grpcurl/bin:$PATH:$tools/seaweedfs/bin
