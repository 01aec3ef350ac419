# Ways to ask about `tracewrap report --json`.

def only(what): if length == 1 then .[0] else error("\(length) entries for \(what)") end;

# The one function, call path ("main/f/g"), lock or MPI call of that name.
def fn($name): [.functions[] | select(.name == $name)] | only($name);
def at($path): [.paths[] | select(.path | join("/") == $path)] | only($path);
def lock($name): [.locks[] | select(.name == $name)] | only($name);
def mpi($name): [.mpi.calls[] | select(.name == $name)] | only($name);

# Timed calls of a function; 0 if the report does not have it.
def calls($name): [.functions[] | select(.name == $name) | .calls] | add // 0;

# Every path that was called, with its count: {"main/f": 3, ...}. Not the starting of threads.
def called: [.paths[] | select(.calls > 0 and .path[-1] != "pthread_create") | {key: (.path | join("/")), value: .calls}] | from_entries;

# A busy machine may add findings at any place, so tests look past those kinds.
def own_findings: [.findings[] | select(.kind | IN("no_cpu", "slowdown", "slow_step") | not)];
def first_finding: own_findings[0];

# The rows of .waits in their order, but added up over reasons, since load splits any of them.
def waits:
    .waits | group_by(del(.wait_s, .cause.reason?, .cause.extra_s?)) |
    map(.[0] + {wait_s: map(.wait_s) | add} | del(.cause.reason?, .cause.extra_s?)) |
    sort_by((.kind | IN("condition", "join")), -.wait_s);

def warns($text): any(.run.warnings[]; contains($text));

# Within a fraction of the expected value, plus some seconds.
def near($expected; $fraction; $slack): (. - $expected | fabs) <= $expected * $fraction + $slack;
def near($expected): near($expected; 0.1; 0.02);

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;

# For the message of a failed test.
def summary:
    (.run | tojson), (.findings[].text), (.locks[:10][] | del(.sites) | tojson),
    (.paths | sort_by(-.estimated_inclusive_s)[:40][] |
        "\(.path[-8:] | join("/")) calls \(.calls) total \(.inclusive_s) self \(.self_s) sampled \(.sampled_s)");
