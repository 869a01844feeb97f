#!/usr/bin/env bash
# alike.sh DECIBELS FIRST SECOND: fails if two pictures or videos have a lower peak signal-to-noise ratio.
set -euo pipefail
ratio=$(ffmpeg -nostdin -i "$2" -i "$3" -lavfi psnr -f null - 2>&1 | sed -n 's/.*PSNR.* average:\([0-9]*\|inf\).*/\1/p')
echo "$ratio dB"
[[ $ratio == inf ]] || ((ratio >= $1))
