# Sums up files of TAP results: prints failures and skips in full, then the counts.
# A file whose runner failed, or that ran no test, is a failure even if no test says so.

function close_file() {
    if (name != "" && !failed_here && (runner_failed || !ran_here)) {
        printf "FAILED: %s did not run to its end\n%s", name, everything
        failed++
    }
}

FNR == 1 {
    close_file()
    name = FILENAME
    sub(/.*results\//, "", name)
    sub(/\.tap$/, "", name)
    failed_here = ran_here = runner_failed = showing = 0
    everything = ""
}
{ everything = everything "    " $0 "\n" }
/^exit [0-9]+$/ { runner_failed = 1; next }
/^ok .*# [Ss][Kk][Ii][Pp]/ { skipped++; ran_here = 1; showing = 0; print "skipped: " name ": " $0; next }
/^ok / { passed++; ran_here = 1; showing = 0; next }
/^not ok / { failed++; ran_here = failed_here = showing = 1; print "FAILED: " name ": " $0; next }
showing { print }

END {
    close_file()
    if (skipped)
        print skipped " skipped"
    print passed + 0 " passed, " failed + 0 " failed"
    exit failed > 0 || passed == 0
}
