# Fills a man page or a Markdown page with the code's tables, which rows.sh prints.
#
#   awk -v build=DIRECTORY -v version=NUMBER -f fill.awk PAGE
#
# A comment "from the code: TABLE" says where. In Markdown, all up to a comment "end" is replaced.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    while (sub(/`/, "\\fB", text))
        sub(/`/, "\\fR", text)
    return "\\&" text
}

function print_roff(row, fields) {
    if (row[1] == "")
        printf ".SS %s\n%s\n", roff(row[2]), roff(row[3])
    else
        printf ".TP\n.B %s\n%s%s\n", roff(row[1]), roff(row[2]),
            (fields > 2 && row[3] != "" ? " The default is " roff("`" row[3] "`") "." : "")
}

function cell(text) {
    gsub(/\|/, "\\|", text)
    return text
}

function print_markdown(row, fields) {
    if (row[1] == "") {
        printf "\n## %s\n\n%s\n", "`" row[2] "`", row[3]
        in_table = 0
        return
    }
    if (!in_table++)
        print (fields > 2 ? "\n| variable | default | meaning |\n|---|---|---|" : "\n| option | meaning |\n|---|---|")
    printf "| `%s` |%s %s |\n", cell(row[1]), (fields < 3 ? "" : row[3] == "" ? " |" : " `" row[3] "` |"), cell(row[2])
}

function code(text) {
    return text == "" ? "" : " `" text "`"
}

function print_keys(row,    names) {
    if (!in_table++)
        print "\n| JSON | table | a row is | keys and columns |\n|---|---|---|---|"
    names = row[4] row[5] row[6]
    if (row[4] != "")
        names = row[4] (row[5] == "" ? "" : "; JSON also " row[5]) (row[6] == "" ? "" : "; table also " row[6])
    printf "|%s |%s | %s | %s |\n", code(row[1]), code(row[2]), cell(row[3]), names
}

function fill(table,    command, line, row, fields, count) {
    command = "tools/manual/rows.sh '" build "' " table
    for (in_table = 0; (command | getline line) > 0; count++) {
        fields = split(line, row, "\t")
        if (table == "tables")
            print_keys(row)
        else if (is_markdown)
            print_markdown(row, fields)
        else
            print_roff(row, fields)
    }
    if (close(command) || !count) {
        print FILENAME ": found no table " table > "/dev/stderr"
        exit 1
    }
}

{ is_markdown = FILENAME ~ /\.md$/ }
replacing && $0 == "<!-- end -->" { replacing = 0; print "" }
replacing { next }
{ sub(/@VERSION@/, version); print }
/^(<!--|\.\\") from the code: / { fill($5); replacing = is_markdown }
