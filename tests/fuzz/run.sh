#!/usr/bin/env bash
# Fuzzes under ASan and UBSan. A finding is saved in build/fuzz; add it to tests/fuzz/corpus once it is fixed.
#
#   tests/fuzz/run.sh [SECONDS [TARGET...]]     by default 600 seconds for each target
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$root/build/fuzz
seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(xspace riegeli merges field hlo)

"$root/deploy/install-packages.sh" clang-19 libclang-rt-19-dev libgtest-dev
cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DHANGAR_TESTS=ON -DHANGAR_STATIC=OFF \
  -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS_RELEASE="-O1 -gline-tables-only -DNDEBUG" \
  -DCMAKE_CXX_FLAGS="-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -Wno-unknown-warning-option" >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target hangar_fuzzer

# Protobuf's own code is not instrumented, so what its headers mark is never unmarked.
export ASAN_OPTIONS=allow_user_poisoning=0:detect_container_overflow=0
for target in "${targets[@]}"; do
  mkdir -p "$build/corpus/$target"
  HANGAR_FUZZ_TARGET=$target "$build/hangar_fuzzer" -max_total_time="$seconds" -timeout=20 -close_fd_mask=2 -max_len=20000 \
    -artifact_prefix="$build/$target-" "$build/corpus/$target" "$root/tests/fuzz/corpus/$target"
done
