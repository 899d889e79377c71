# SPDX-License-Identifier: MIT
#
# Reads `readelf --debug-dump=info`. For each of the project's structures, members and
# enumerators, prints a line of C that has the compiler state it: see `describe`.

function close_type() {
	# The enumerator that ends a list by counting it is meant to change.
	if (last != "" && last !~ /(S|_COUNT)$/)
		print "VALUE(" last ");"
	last = ""
}

function members(type, id, prefix,    i, member, inner, path) {
	for (i = 1; i <= children[id]; i++) {
		member = child[id, i]
		# Padding is there to be given a use.
		if (name[member] ~ /^(pad|zero|reserved)[0-9]*$/)
			continue
		path = prefix name[member]
		if (name[member] != "")
			print (flexible(type_of[member]) ? "TAIL(" : "MEMBER(") type ", " path ");"
		for (inner = type_of[member]; tag[inner] == "array_type"; inner = type_of[inner])
			path = path "[0]"
		if (tag[inner] ~ /^(structure|union)_type$/ && name[inner] == "")
			members(type, inner, name[member] == "" ? prefix : path ".")
	}
}

function flexible(id) {
	return tag[id] == "array_type" && !bounded[child[id, 1]]
}

/^ *<[0-9]+><[0-9a-f]+>: .*DW_TAG_/ {
	split($1, place, /[<>]+/)
	id = open[place[2]] = place[3]
	tag[id] = substr($NF, 9, length($NF) - 9)
	if (place[2] == 1)
		types[++count] = id
	else if (place[2] > 1)
		child[open[place[2] - 1], ++children[open[place[2] - 1]]] = id
}
$2 ~ /^DW_AT_name/ { name[id] = $NF }
$2 ~ /^DW_AT_type/ { type_of[id] = substr($NF, 4, length($NF) - 4) }
$2 ~ /^DW_AT_(upper_bound|count)/ { bounded[id] = 1 }

END {
	for (t = 1; t <= count; t++) {
		id = types[t]
		if (tag[id] == "enumeration_type") {
			for (n = 1; n <= children[id]; n++) {
				if (last != "")
					print "VALUE(" last ");"
				last = name[child[id, n]] ~ /^(DRM_)?NPU/ ? name[child[id, n]] : ""
			}
			close_type()
		} else if (tag[id] ~ /^(structure|union)_type$/ && name[id] ~ /^(drm_)?npu/ && children[id]) {
			type = (tag[id] == "union_type" ? "union " : "struct ") name[id]
			print "SIZE(" type ");"
			members(type, id, "")
		}
	}
}
