# SPDX-License-Identifier: MIT
#
# awk -f compare.awk NOW PROMISED: names each promise that the description NOW breaks.

BEGIN { FS = ": " }
/^#/ { next }
FILENAME == ARGV[1] { now[$1] = $2; next }

{ promises++ }
!($1 in now) {
	print $1 " has gone; it was: " $2
	broken = 1
	next
}
$2 ~ /^size [0-9]+ or more$/ && substr(now[$1], 6) + 0 >= substr($2, 6) + 0 { next }
now[$1] != $2 {
	print $1 " was: " $2 "; it is now: " now[$1]
	broken = 1
}

END {
	if (broken)
		print "Programs that are already built rely on these. Put them back, and append instead."
	exit broken || !promises
}
