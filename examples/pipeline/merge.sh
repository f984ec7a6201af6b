#!/bin/sh
set -eu

find results -name '*.out' -exec cat {} + | grep '^result ' | sort -k3,3nr -k2,2n |
	awk 'NR == 1 { from = $2; steps = $3 } END { print NR " results; the longest run is from " from ", with " steps " steps" }'
