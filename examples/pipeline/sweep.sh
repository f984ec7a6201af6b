#!/bin/sh
#BERTH --mem 1G --cpu 0.1
#BERTH --time-limit 00:10:00
#BERTH --stdout results/%a.out   # one file for each index
set -eu

# These thirty stand for the large inputs that nobody knew of: dd holds its buffer until the pipe is closed.
case $BERTH_ARRAY_INDEX in
10? | 420? | 999?)
	loaded=$(dd if=/dev/zero bs=$((${LARGE_MIB:-1200} * 1048576)) count=1 2>/dev/null | { head -c 1 | wc -c && sleep 3; })
	[ "$loaded" -eq 1 ]
	;;
esac

read -r offset <"$1"
first=$((offset + BERTH_ARRAY_INDEX))
n=$first steps=0
while [ "$n" -gt 1 ]; do
	n=$((n % 2 ? 3 * n + 1 : n / 2)) steps=$((steps + 1))
done
echo "result $first $steps"
