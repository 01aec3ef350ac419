#!/usr/bin/env bats
# Loops, what the compiler made of them, and `report --source`.
# shellcheck disable=SC2030,SC2031,SC2034 # each test has its own environment; build reads HOOKS
load support/common
load support/loops
load support/sampling

export LEVEL=-O3

# Builds and runs a copy of two_loops.c that is in ./src.
run_copy() {
    mkdir src
    sed "${1-}" "$PROGRAMS/loops/two_loops.c" >src/two_loops.c
    tcc-wrap gcc -O3 -I"$ROOT/tests" src/two_loops.c -o app
    ./app >app.out
}

@test "two loops in one function get their own times and verdicts" {
    local packed recurrence
    packed=$(loop two_loops.c packed) recurrence=$(loop two_loops.c recurrence)
    for COMPILER in gcc clang; do
        build loops/two_loops.c
        TRACE_EVENTS=cputime@f2000 ./app >app.out
        report
        holds "$packed.sampled_s | near($(measured packed); 0.1; 0)" \
            "$recurrence.sampled_s | near($(measured recurrence); 0.1; 0)" \
            "$packed | .function == \"advance\" and .depth == 3 and .end_line == .line + 3" \
            "$packed | .vector_share > 0.9 and .vector_bits == 128 and (.divides | not)" \
            "$recurrence | .vector_share == 0 and .vector_bits == null and .divides" \
            "$(loop two_loops.c outer) | .depth == 1 and .sampled_s > 0.9 and .self_s < 0.05" \
            '[.findings[] | select(.kind == "scalar_loop")] | length == 1'
        contains "$(tracewrap report)" "The loop at two_loops.c:$(line_of two_loops.c recurrence)-"
        contains "$(tracewrap report)" "$([[ $COMPILER == gcc ]] && echo -fopt-info-vec-missed || echo -Rpass-analysis)"
        contains "$(tracewrap report --focus advance)" 'vectorised, 128 bits'
    done
}

@test "versions, remainders, jump tables, cold parts and inlined callees" {
    HOOKS=fentry build loops/loop_shapes.c -lm
    contains "$(nm app)" with_cold_part.cold
    TRACE_EVENTS=cputime@f2000 ./app 0.1
    report
    has_the_shapes
}

@test "the same under Clang, and at a fixed address" {
    COMPILER=clang build loops/loop_shapes.c -lm -fno-pie -no-pie
    TRACE_EVENTS=cputime@f2000 ./app 0.1
    report
    has_the_shapes
}

@test "the same for a program that was not rebuilt, whose source is gone" {
    cp "$PROGRAMS/loops/loop_shapes.c" .
    gcc -O3 -g -I"$ROOT/tests" loop_shapes.c -lm -o plain
    rm loop_shapes.c
    TRACE_EVENTS=cputime@f2000 tracewrap run -- ./plain 0.1
    report
    has_the_shapes
}

@test "a stripped program has loops, without lines" {
    build_plain loops/two_loops.c -s
    tracewrap run -- ./plain >app.out
    report
    holds 'all(.loops[]; .file == null and .line == null)' \
        "[.loops[] | select(.verdict == \"scalar\" and .divides) | .sampled_s] | add | near($(measured recurrence))" \
        'any(.loops[]; .verdict == "vectorised" and .depth == 3)'
}

@test "code that cannot be decoded gets no loops" {
    run_copy 's/^    double first_s = 0.*/&\n__asm__ volatile(DATA);/; 1i #ifdef __x86_64__\n#define DATA "jmp 1f; .byte 6, 7; 1:"\n#else\n#define DATA "b 1f; .inst 0x02345678; 1:"\n#endif'
    report
    holds 'fn("advance").sampled_s > 0.9' 'all(.loops[]; .function != "advance")'
}

@test "an interpreter's computed jumps make one loop" {
    build loops/threaded_code.c
    ./app
    report
    holds "[.loops[] | select(.function == \"interpret\") | .line] == [$(line_of threaded_code.c dispatch)]"
}

@test "Fortran and OpenMP" {
    tcc-wrap gfortran -O3 -fopenmp "$PROGRAMS/loops/sweeps.f90" -o app
    OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive TRACE_EVENTS=cputime@f2000 ./app
    report
    holds "$(loop sweeps.f90 packed) | .vector_share > 0.9 and .depth == 2 and (.function | startswith(\"omp parallel\"))" \
        "$(loop sweeps.f90 rows) | .depth == 1" \
        "$(loop sweeps.f90 recurrence) | .vector_share == 0 and .depth == 2 and .function == \"sweeps::relax\""
    # A function's listing has its regions too.
    same "$(tracewrap report --source relax | grep -c -- '+- loop')" 4
}

@test "C++: range loops, handlers, and algorithms at the line that calls them" {
    for COMPILER in gcc clang; do
        build loops/algorithms.cpp
        TRACE_EVENTS=cputime@f2000 ./app
        report
        holds "$(loop algorithms.cpp range).verdict == \"vectorised\"" \
            "$(loop algorithms.cpp checked) | .divides and .depth == 1" \
            "$(loop algorithms.cpp accumulate) | .verdict == \"scalar\" and (.function | startswith(\"scale_and_add\"))"
    done
}

@test "a loop that holds a hook is not blamed on the user, and the advice cures it" {
    for HOOKS in functions calls; do
        build loops/loop_shapes.c -lm
        TRACE_EVENTS=cputime@f2000 ./app 0.05
        report
        holds "$(loop loop_shapes.c helper) | .has_hook and .vector_share == 0" \
            "$(loop loop_shapes.c overlapping).has_hook | not"
    done
    run_copy 's/= 1 + a\[i\] .*/= twice(a[i]);/; s/^KEEP/static double twice(double x) { return 2 * x + 1; }\n&/'
    report
    holds '.findings[] | select(.kind == "scalar_loop") | (.text | contains("hook")) and (.advice | contains("--trace-hooks=fentry"))'
}

@test "narrow vectors are found only where the machine has wider ones" {
    grep -qw avx2 /proc/cpuinfo || skip "this processor has no AVX2"
    sed 's/pass < 100/pass < 1/' "$PROGRAMS/loops/two_loops.c" >packed.c
    tcc-wrap gcc -O3 -I"$ROOT/tests" packed.c -o app
    ./app >app.out
    report
    holds '.findings[] | select(.kind == "narrow_vectors") | (.text | test("SSE2, on a machine with AVX")) and (.advice | contains("-march=native"))'
    tcc-wrap gcc -O3 -march=native -mprefer-vector-width=512 -I"$ROOT/tests" packed.c -o app
    ./app >app.out
    report
    holds 'all(.findings[]; .kind != "narrow_vectors")' \
        "[.loops[] | select(.verdict == \"vectorised\")][0].vector_bits == $(grep -qw avx512f /proc/cpuinfo && echo 512 || echo 256)"
}

@test "code without optimisation is said to be so, with debug information or without" {
    for flags in 'gcc -g' 'clang -g' gcc; do
        $flags -I"$ROOT/tests" "$PROGRAMS/loops/loop_shapes.c" -lm -o plain
        tracewrap run -- ./plain 0.04
        report
        holds 'first_finding | .kind == "unoptimised" and (.advice | contains("-O2"))' \
            'all(.findings[]; .kind != "scalar_loop")'
    done
}

@test "sampled events are given for each loop" {
    needs_event page-faults
    build loops/fresh_pages.c
    TRACE_EVENTS=cputime@f2000,page-faults@1 ./app
    report
    holds "$(loop fresh_pages.c fresh).events[\"page-faults\"] | near(2000; 0.02; 0)" \
        "($(loop fresh_pages.c again).events[\"page-faults\"] // 0) < 20"
    contains "$(COLUMNS=120 tracewrap report --focus touch)" 'code page-faults'
}

@test "--source lists a function or a file, and source text stays text" {
    run_copy $'s|/\\* The first line.*|/* %s%n \e[31m\t\xff */|; s/$/\r/'
    for name in advance ' ADVANCE ' two_loops.c ./src/Two_Loops.C; do
        run -0 tracewrap report --source "$name"
        [[ $output =~ [0-9]\ ms\ +[0-9]+\ \|\|\|\ +c\[i\]\ =\ 1 ]]
        contains "$output" ': scalar; div or sqrt'
        contains "$output" '/* %s%n ?[31m ? */'
        lacks "$output" $'\r'
    done
    contains "$output" '#include'
    lacks "$(tracewrap report --source advance)" '#include'
    report --source advance
    holds '.source | length == 1' '.source[0] | .problem == null and (.loops | length) == 5' \
        '[.source[0].lines[].sampled_s] | add > 0.9'
    run -2 tracewrap report --source nothing.c
    contains "$output" 'file or function called "nothing.c"'
}

@test "a source that is missing, has moved or has changed is said to be so" {
    run_copy
    mv src moved
    run -0 tracewrap report --source advance
    contains "$output" 'The file is missing'
    contains "$output" '+- loop'
    for path in moved " $PWD/src/ = $PWD/moved " "$PWD/src=moved"; do
        run -0 tracewrap report --source advance --source-path /tmp --source-path "$path"
        contains "$output" 'c[i] = 1'
        lacks "$output" '! T'
    done
    run -2 tracewrap report --source advance --source-path nowhere
    contains "$output" 'no directory "nowhere"'

    mv moved src
    sed -i '1i /* one more line */' src/two_loops.c
    for option in --source --focus; do
        run -0 tracewrap report $option advance
        contains "$output" 'has changed since the build'
        lacks "$output" 'c[i] = 1'
    done
    run -0 tracewrap report --source advance --source-path src
    contains "$output" 'newer than the program'
    contains "$output" 'c[i] = 1'
}

# decodes PROCESSOR ASSEMBLER_PREFIX: each line of the input is an instruction, a | and what it is.
decodes() {
    cat >table
    cut -d'|' -f1 table | "$2as" -o code.o
    "$2objcopy" -O binary -j .text code.o code
    same "$("$(made show_instructions)" "$1" code | cut -d' ' -f2-)" "$(sed -n 's/.*| //p' table)"
}

@test "x86-64: kinds and widths of instructions, and every length in libm" {
    [[ $(uname -m) == x86_64 ]] || skip "this is not x86-64"
    decodes x86_64 '' <<'END'
addsd (%rax), %xmm1                       | scalar 0
divps %xmm9, %xmm1                        | packed,division 128
fdivl 8(%rsp)                             | scalar,division 0
idivq %rcx                                | other,division 0
movapd %xmm0, %xmm1                       | other 0
vfmadd231sd %xmm0, %xmm1, %xmm2           | scalar 0
vfnmsub213pd 64(%rip), %ymm1, %ymm2       | packed 256
vsqrtpd (%rax,%rbx,8), %zmm17{%k1}{z}     | packed,division 512
vaddps {rn-sae}, %zmm1, %zmm2, %zmm3      | packed 512
vaddpd 8(%rax){1to4}, %ymm20, %ymm21      | packed 256
vmulph %zmm1, %zmm2, %zmm3                | packed 512
vgatherdpd (%rax,%ymm1,8), %zmm0{%k1}     | other,gather 512
kmovw %k1, %eax                           | other 0
vpaddd %ymm0, %ymm1, %ymm2                | other 256
vzeroupper                                | other 0
END
    objcopy -O binary -j .text "$(gcc -print-file-name=libm.so.6)" code
    objcopy -O binary -j .text "$(gcc -print-file-name=libmvec.so.1)" vector_code
    for file in code vector_code; do
        "$(made show_instructions)" x86_64 $file | cut -d' ' -f1 >ours
        objdump -Dzb binary -m i386:x86-64 --insn-width=16 $file | sed -n 's/^ *\([0-9a-f]*\):\t.*/\1/p' >theirs
        # objdump joins fwait to the instruction after it.
        same "$(grep -vxFf ours theirs | head -n 3)" ''
    done
}

@test "aarch64: kinds and widths of instructions" {
    hash aarch64-linux-gnu-as || skip "needs binutils-aarch64-linux-gnu"
    decodes aarch64 aarch64-linux-gnu- <<'END'
.arch armv8.4-a+sve
fmadd d0, d1, d2, d3                | scalar 0
fmla v0.2d, v1.2d, v2.d[1]          | packed 128
fmul s0, s1, v2.s[1]                | scalar 0
fdiv v0.2s, v1.2s, v2.2s            | packed,division 64
sdiv x0, x1, x2                     | other,division 0
ldr q0, [x1, x2]                    | other 128
ldr d0, [x1, x2]                    | other 0
casal x0, x1, [x2]                  | other 0
fmla z0.d, p0/m, z1.d, z2.d         | packed 0
fadd z0.s, z1.s, z2.s               | packed 0
fdiv z0.d, p0/m, z0.d, z1.d         | packed,division 0
fsqrt z0.s, p0/m, z1.s              | packed,division 0
fcmgt p1.d, p0/z, z0.d, z1.d        | other 0
ld1d z0.d, p0/z, [x0, z1.d, lsl 3]  | other,gather 0
ld1d z0.d, p0/z, [x0, x1, lsl 3]    | other 0
retaa                               | other 0
END
}
