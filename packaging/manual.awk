# SPDX-License-Identifier: MIT
#
# awk -v name=NAME -v summary=TEXT -v version=VERSION -f manual.awk HELP PAGE.md
#
# Prints a man page. Its synopsis is the first paragraph of the command's --help, and the rest
# is the command's page in Documentation/. Tables become lists, to fit a terminal.

function literal(text,    parts, count, i) {
	count = split(text, parts, /\\/)
	text = parts[1]
	for (i = 2; i <= count; i++)
		text = text "\\e" parts[i]
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	return text
}

# Code is bold, and a link is only its text.
function prose(text,    parts, count, i) {
	gsub(/\]\([^)]*\)/, "\002", text)
	while (match(text, /\[[^[]*\002/))
		text = substr(text, 1, RSTART - 1) substr(text, RSTART + 1, RLENGTH - 2) \
		       substr(text, RSTART + RLENGTH)
	count = split(text, parts, "`")
	text = ""
	for (i = 1; i <= count; i++) {
		if (i > 1)
			in_code = !in_code
		if (in_code)
			text = text "\\fB" literal(parts[i]) "\\fR"
		else
			text = text parts[i]
	}
	return "\\&" text
}

# An option stays on one line with its value.
function form(text) {
	while (match(text, /\[-[^] ]* /))
		text = substr(text, 1, RSTART + RLENGTH - 2) "\001" substr(text, RSTART + RLENGTH)
	sub("^" name "( [a-z]+)?", "\002&\003", text)
	text = literal(text)
	gsub(/\001/, "\\ ", text)
	sub(/\002/, "\\fB", text)
	sub(/\003/, "\\fR", text)
	return text "\\&"
}

function cells(row, cell,    count, i) {
	gsub(/\\\|/, "\001", row)
	gsub(/^\| *| *\| *$/, "", row)
	count = split(row, cell, / *\| */)
	for (i = 1; i <= count; i++)
		gsub(/\001/, "|", cell[i])
	return count
}

# With more than two columns, each cell needs its heading.
function print_row(row,    cell, count, i) {
	count = cells(row, cell)
	print ".TP\n" prose(cell[1])
	for (i = 2; i <= count; i++)
		print (i > 2 ? ".br\n" : "") prose((count > 2 ? heading[i] ": " : "") cell[i])
}

BEGIN {
	print ".TH " toupper(name) " 1 \"\" \"npurt " version "\" \"npurt manual\""
	print ".nh\n.ad l\n.SH NAME\n" literal(name) " \\- " summary "\n.SH SYNOPSIS"
}

NR == FNR {
	if (!NF)
		synopsis_done = 1
	if (synopsis_done)
		next
	sub(/^usage: /, "")
	$1 = $1
	# A command has its form, perhaps labelled groups of options, and then a sentence.
	if ($1 == name) {
		print ".HP 4"
		described = 0
	} else if ($0 ~ /: \[/ || ($1 !~ /^\[/ && !described++)) {
		print ".br"
	}
	print "\\&" (described ? literal($0) : form($0))
	next
}

/^```/ {
	in_example = !in_example
	# An example that opens the page repeats the synopsis.
	if (has_text)
		print in_example ? ".IP\n.EX" : ".EE"
	next
}
in_example {
	if (has_text)
		print "\\&" literal($0)
	next
}

/^<!--/ { next }
/^# / { print ".SH DESCRIPTION"; next }
/^## / { gsub(/`/, ""); print ".SH " literal(toupper(substr($0, 4))); next }
/^###/ { sub(/^#+ /, ""); print ".SS " prose($0); next }
!NF { in_paragraph = rows = 0; next }

{ has_text = 1 }

/^\|/ {
	if (++rows == 1)
		cells($0, heading)
	else if (rows > 2)
		print_row($0)
	next
}
/^- / { print ".IP \\(bu 2\n" prose(substr($0, 3)); in_paragraph = 1; next }
{
	sub(/^ +/, "")
	print (in_paragraph++ ? "" : ".PP\n") prose($0)
}

END {
	print ".SH SEE ALSO\n.BR " (name == "npuctl" ? "npu\\-vm" : "npuctl") " (1),"
	print "and the rest of the manual, which is installed in \\fIshare/doc/npurt\\fR."
}
