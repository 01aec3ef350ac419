# The quick suite runs these files with GCC, -O2 and -finstrument-functions. Here are the other
# builds. Clang has one kind of hooks. Tests of sheer scale do not depend on the build.

load ../support/common

# passes_with COMPILER LEVEL HOOKS
passes_with() {
    COMPILER=$1 LEVEL=$2 HOOKS=$3 passes --filter-tags '!scale' "$ROOT"/tests/{control_flow,life_cycle}.bats
}

@test "control flow and life cycle with GCC at -O0" {
    passes_with gcc -O0 functions
}

@test "control flow and life cycle with GCC at -O0 and hooks after inlining" {
    passes_with gcc -O0 fentry
}

@test "control flow and life cycle with GCC at -O2 and hooks after inlining" {
    passes_with gcc -O2 fentry
}

@test "control flow and life cycle with Clang at -O0" {
    passes_with clang -O0 functions
}

@test "control flow and life cycle with Clang at -O2" {
    passes_with clang -O2 functions
}
