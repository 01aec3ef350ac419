# For tests of what happens to a run's files.

# privately SCRIPT: runs it with mounts of its own, or skips the test.
privately() {
    local flags
    for flags in -m -rm; do
        if unshare "$flags" mount -t tmpfs none "$PWD" 2>/dev/null; then
            unshare "$flags" bash -ec "$1"
            return
        fi
    done
    skip "this system does not permit a private mount namespace"
}

# counted FILE: what counts_its_calls has written there, as JSON.
counted() {
    local in_main steps side_steps short_tasks
    read -r in_main steps side_steps short_tasks < <(od -An -td8 -w32 -v "$1" 2>/dev/null) || true
    echo "{\"in_main\": ${in_main:-0}, \"step\": ${steps:-0}, \"side_step\": ${side_steps:-0}, \"short_task\": ${short_tasks:-0}}"
}
