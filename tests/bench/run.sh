#!/usr/bin/env bash
# Prints the tables of docs/performance.md. It makes its inputs once, under build/bench.
#
#   tests/bench/run.sh [--rounds N]                 all of them
#   tests/bench/run.sh --only peers|wide|scaling    one part
#   tests/bench/run.sh [--rounds N] FILE...         these captures, beside xprof-rs and XProf
set -euo pipefail
# shellcheck source=tests/setup.sh
source "$(dirname "$0")/../setup.sh"
shared=$root/../shared
inputs=$root/build/bench
export PYTHONPATH=$root/tests:$root/client/python

"$root/deploy/build.sh"
install_python peers xprof-rs==0.1.3 xprof==2.24.4

if [[ ! -e $inputs/shapes/done ]]; then
  install_frameworks
  python -m bench.shapes "$inputs/shapes"
  only_loopback "$tools/frameworks/bin/python" "$root/tests/bench/transformer.py" 5 "$inputs/shapes/transformer-1x"
  only_loopback "$tools/frameworks/bin/python" "$root/tests/bench/transformer.py" 50 "$inputs/shapes/transformer-10x"
  touch "$inputs/shapes/done"
fi
if [[ ! -d $shared/corpus ]]; then
  echo "The shared corpus is not beside the checkout, so its captures are left out." >&2
elif [[ ! -e $inputs/done ]]; then
  generate=(python "$shared/tools/make_bench_captures.py" "$inputs")
  "${generate[@]}" >&2
  "${generate[@]}" --mb 60 --source "$shared/corpus/jax-cpu/train/host0.xplane.pb" >&2
  "${generate[@]}" --mb 60 --source "$shared/corpus/public/rocm-gfx950-jax-te-attention/host0.xplane.pb" >&2
  touch "$inputs/done"
fi

only_loopback python -m bench "$@"
