#!/usr/bin/env bash
# Installs what the tests need, builds, and runs them. Arguments go to pytest.
set -euo pipefail
# shellcheck source=tests/setup.sh
source "$(dirname "$0")/setup.sh"
install_grpcurl
install_seaweedfs

cd "$root"
deploy/build.sh -DHANGAR_TESTS=ON
build/hangar_unit_tests --gtest_brief=1
pytest "$@"
(($# > 0)) && exit

install_frameworks
"$tools/frameworks/bin/pip" install --quiet --disable-pip-version-check ./client/python
only_loopback pytest tests/frameworks
