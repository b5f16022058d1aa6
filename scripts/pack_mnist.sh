#!/bin/sh
# Packs MNIST's four unpacked IDX files from the folder $1 into data/.
#
# The header and each piece of rows are zstd frames of their own, which hoglet unpacks in parallel.
# Smaller pieces would push the crate past 10 MiB.
set -eu
from=$1 to=$(dirname "$0")/../data piece=$(mktemp)
trap 'rm -f "$piece"' EXIT

# pack NAME HEADER_BYTES ROW_BYTES ROWS...
pack() {
    name=$1 start=0 length=$2 row=$3
    shift 3
    for rows in "$@" 0; do
        tail -c +$((start + 1)) "$from/$name" | head -c "$length" >"$piece"
        zstd --quiet --ultra -22 --no-check --stdout "$piece"
        start=$((start + length)) length=$((rows * row))
    done >"$to/$name.zst"
}

pack train-images-idx3-ubyte 16 784 21000 21000 9000 9000
pack train-labels-idx1-ubyte 8 1 60000
pack t10k-images-idx3-ubyte 16 784 10000
pack t10k-labels-idx1-ubyte 8 1 10000
