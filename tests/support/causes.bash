# Questions about the causes of waits and the critical path, in report.json.

# blamed KIND RANK FUNCTION: a filter for the waiting of that kind that is laid at that function.
blamed() {
    echo "([.waits[] | select(.kind == \"$1\" and .cause.rank == $2 and
        any(.cause.path[]; endswith(\"$3\"))) | ${4:-.wait_s}] | add // 0)"
}

# The same for the delay itself, once for each waiter. Load can shorten a wait, but not this.
extra() {
    blamed "$@" .cause.extra_s
}

on_path() {
    echo "([.critical_path[] | select(.name == \"$1\") | .time_s] | add // 0)"
}

# within SECONDS: a filter for a time within 10% of that.
within() {
    echo "near($1; 0.1; 0)"
}

# invent_job DIRECTORY RANKS EVENTS [RANKS_PER_HOST]
invent_job() {
    mkdir "$1"
    "$(made invent_job)" "$@" >app.out
}
