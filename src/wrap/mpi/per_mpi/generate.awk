# awk -v part=PART -f generate.awk mpi.table PREPROCESSED_MPI_H prints one part of the wrappers:
#
#   bodies    tw_MPI_NAME(), which records a call and makes it through a pointer
#   wraps     __wrap_MPI_NAME, for ld --wrap
#   exports   MPI_NAME and PMPI_NAME, which forward to the next definition
#   fortran   mpi_name_ and the names of mpi_f08, likewise
#   names     the functions that are wrapped
#   relays    every name that the wrappers of any MPI could have; it needs no mpi.h

BEGIN {
    if (part != "names" && part != "relays")
        print "#include \"wrap/mpi/" (part ~ /wraps|exports/ ? "messages" : "shapes") ".h\""
}

FNR == NR {
    if (/^[A-Z]/) {
        row += !listing
        for (i = 1; i <= NF; i++) {
            row_of["MPI_" $i] = row_of["MPI_" $i "_c"] = row
            if (part == "relays")
                relays("MPI_" $i)
        }
    } else if (/^    \(/) {
        gsub(/[ ()]/, "")
        names_of[row] = $0
    } else if (/^    first /) {
        first[row] = $2
    } else if (sub(/^    always /, "    ")) {
        always[row] = always[row] $0 "\n"
    } else if (/^    /) {
        facts[row] = facts[row] "    " $0 "\n"
    }
    listing = /^[A-Z]/
    next
}

!/^#/ {
    text = text " " $0
    while ((end = index(text, ";"))) {
        declaration(substr(text, 1, end - 1))
        text = substr(text, end + 1)
    }
}

function declaration(line,    name) {
    if (!match(line, /[ \t]MPI_[A-Za-z0-9_]+[ \t]*\([^()]*\)/))
        return
    name = line = substr(line, RSTART + 1, RLENGTH - 2)
    sub(/[ \t]*\(.*/, "", name)
    sub(/^[^(]*\(/, "", line)
    if (!(name in row_of) || seen[name]++)
        return
    read_parameters(name, line)
    if (part == "names")
        print name
    else if (part == "bodies")
        body(name, row_of[name])
    else if (part == "fortran")
        fortran(name)
    else
        entries(name)
}

# Sets parameters and arguments, each with a comma in front, and what the Fortran bindings need.
function read_parameters(name, list,    count, declared, names, named, i, type, word) {
    parameters = arguments = on = request = ""
    words = 1
    has_buffer = 0
    # Other tools take more arguments for MPI_Pcontrol, which arrive as fixed ones would.
    sub(/\.\.\./, "void *a, void *b, void *c, void *d, void *e", list)
    count = list ~ /^[ \t]*void[ \t]*$/ ? 0 : split(list, declared, ",")
    named = split(names_of[row_of[name]], names, ",")
    for (i = 1; i <= count; i++) {
        type = type_of(declared[i])
        word = i <= named && names[i] != "_" ? names[i] : "p" i
        if (i == count && i > named && type ~ /^MPI_Request *\*$/)
            word = request = "request"
        if (word ~ /^(comm|win|file)$/)
            on = word
        parameters = parameters ", " type " " word
        arguments = arguments ", " word
        words += 1 + (type ~ /char/)
        has_buffer += type ~ /void/
    }
}

function type_of(type,    arrays) {
    arrays = gsub(/\[[^]]*\]/, "", type)
    gsub(/^[ \t]+|[ \t]+$/, "", type)
    if (type !~ /^(const[ \t]+)?[A-Za-z0-9_]+$/)
        sub(/[ \t]*[A-Za-z0-9_]+$/, "", type)
    return type (arrays ? " *" : "")
}

function head(name) {
    return "int tw_" name "(" substr(parameters ", ", 3) "uintptr_t caller, uintptr_t sp, " \
        "__typeof__(" name ") *real)"
}

function body(name, row,    real) {
    real = "real(" substr(arguments, 3) ")"
    # One name in the run's list of wrappers stands for all, since they are linked together.
    if (name == "MPI_Init")
        print "__attribute__((section(\"tw_calls\"), aligned(8)))"
    printf "const struct tw_call tw_call_%s = {\"%s\", TW_LABEL_MPI, NULL};\n", name, name
    printf "%s;\n%s\n{\n    struct tw_mpi_call call;\n%s", head(name), head(name), always[row]
    printf "    if (!tw_mpi_begin(&call, &tw_call_%s, caller, sp))\n        return %s;\n", name, real
    if (request)
        printf "    call.request = %s;\n    call.mode = TW_MPI_%s;\n", request,
            name ~ /_init(_c)?$/ ? "PERSISTENT" : "IMMEDIATE"
    printf "    %s{\n%s    }\n", on ? "if (tw_mpi_on_" on "(&call, " on ")) " : "", facts[row]
    printf "    return tw_mpi_end(&call, %s);\n}\n", real
}

function entry(name, symbol, visibility, before, real) {
    printf "TW_MPI_ENTRY(int, %s, %s, (%s))\n{\n%s    __typeof__(%s) *real = %s;\n", symbol,
        visibility, parameters ? substr(parameters, 3) : "void", before, name, real
    if (row_of[name] in first) {
        printf "    extern const struct tw_call tw_call_%s;\n", name
        printf "    const struct tw_site site = {&tw_call_%s, TW_CALLER};\n", name
        printf "    struct tw_mpi_thread *self;\n    %s(real(%s));\n", first[row_of[name]],
            substr(arguments, 3)
    }
    printf "    return tw_%s(%sTW_CALLER, real);\n}\n", name, substr(arguments ", ", 3)
}

function next_of(symbol) {
    return "    static struct tw_mpi_next next = {.name = \"" symbol "\"};\n"
}

function entries(name) {
    print head(name) ";"
    if (part == "exports") {
        entry(name, name, "default", next_of(name), "tw_mpi_next(&next)")
        entry(name, "P" name, "default", next_of("P" name), "tw_mpi_next(&next)")
        return
    }
    # Weak, so that any subset of the --wrap flags links. Naming PMPI_NAME brings both out of a
    # static MPI. GNU ld wraps a shared library's references too, and refuses a hidden wrapper.
    printf "extern __typeof__(%s) __real_%s __attribute__((weak));\n", name, name
    entry(name, "__wrap_" name, "protected", "", "__real_" name " ? __real_" name " : P" name)
}

function binding(name, symbol,    i, list, array) {
    for (i = 1; i <= words; i++) {
        list = list ", void *w" i
        array = array ", w" i
    }
    printf "TW_MPI_ENTRY(void, %s, default, (%s))\n{\n%s", symbol, substr(list, 3), next_of(symbol)
    printf "    void *words[] = {%s};\n", substr(array, 3)
    printf "    tw_mpi_fortran(&next, &tw_call_%s, TW_CALLER, words, %d);\n}\n", name, words
}

# The large-count bindings have no standard names, and are seen when they call the C function.
function fortran(name) {
    if (name ~ /_c$/)
        return
    printf "extern const struct tw_call tw_call_%s;\n", name
    printf "_Static_assert(%d <= TW_FORTRAN_WORDS, \"%s has too many arguments\");\n", words, name
    binding(name, tolower(name) "_")
    binding(name, tolower(name) "_f08_")
    if (has_buffer)
        binding(name, tolower(name) "_f08ts_")
}

function relays(name,    forms, i) {
    split(name " P" name " " name "_c P" name "_c " tolower(name "_ " name "_f08_ " name "_f08ts_"), forms)
    for (i = 1; i in forms; i++)
        print "TW_MPI_NAME(" forms[i] ")"
}
