# Sums up files of TAP results: prints failures and skips in full, then the retries, then the counts.
# A file whose runner failed, or that ran no test, is a failure even if no test says so. So is a
# skip that the file named by allowed_skips does not list, if that variable is set.

BEGIN {
    while (allowed_skips != "" && (getline line < allowed_skips) > 0)
        allowed[line] = 1
}

function close_file() {
    if (name != "" && !failed_here && (runner_failed || !ran_here)) {
        printf "FAILED: %s did not run to its end\n%s", name, everything
        failed++
    }
}

function name_of(path) {
    sub(/.*results\//, "", path)
    sub(/\.tap$/, "", path)
    return path
}

function count_skip(    test) {
    test = $0
    sub(/^ok [0-9]+ /, "", test)
    sub(/( in [0-9]+ms)? # [Ss][Kk][Ii][Pp].*/, "", test)
    if (allowed_skips == "" || (name ": " test) in allowed) {
        print "skipped: " name ": " $0
        skipped++
    } else {
        print "FAILED: " name ": " $0 "\n# " allowed_skips " does not allow this skip"
        failed++
    }
}

FNR == 1 {
    close_file()
    name = name_of(FILENAME)
    has_output[FILENAME] = 1
    failed_here = ran_here = runner_failed = showing = 0
    everything = ""
}
{ everything = everything "    " $0 "\n" }
/^exit [0-9]+$/ { runner_failed = 1; next }
/^# retried: / { retries = retries "retried: " name ": " substr($0, 12) "\n"; showing = 0; next }
/^ok .*# [Ss][Kk][Ii][Pp]/ { ran_here = 1; showing = 0; count_skip(); next }
/^ok / { passed++; ran_here = 1; showing = 0; next }
/^not ok / { failed++; ran_here = failed_here = showing = 1; print "FAILED: " name ": " $0; next }
showing { print }

END {
    close_file()
    for (i = 1; i < ARGC; i++) {
        if (!(ARGV[i] in has_output)) {
            print "FAILED: " name_of(ARGV[i]) " printed nothing"
            failed++
        }
    }
    printf "%s", retries == "" ? "No test was retried.\n" : retries
    if (skipped)
        print skipped " skipped"
    print passed + 0 " passed, " failed + 0 " failed"
    exit failed > 0 || passed == 0
}
