#!/bin/sh
# Checks what the runtime may call. Run it from the top of a tree, with the build's directory:
#
#   check_runtime.sh BUILD libc       it needs only the functions of libc that are listed here
#   check_runtime.sh BUILD floats     it computes with doubles only under TW_HOLD_FLOATS()
#   check_runtime.sh BUILD handlers   no sample handler can reach a sleep, fallocate or snprintf
set -eu
build=$1

# A program or a sanitizer may replace any function of libc, so hooks and handlers call those of
# src/common/own_libc.c. Before you add a name here, see whether it belongs there.
allowed='
# The kernel, and names that are reserved to libc
syscall __clone __sigaction __vsnprintf __errno_location __ctype_(b|tolower|toupper)_loc
_GLOBAL_OFFSET_TABLE_ _?_?environ program_invocation_(short_)?name getauxval _setjmp
# Only without a vDSO
clock_gettime
# Only while a process or a thread starts or ends, or a module is loaded or unloaded
atexit pthread_(atfork|key_create|setspecific|self) thrd_create __pthread_create_2_1 __dlclose
dl(sym|vsym|error|addr1?|_iterate_phdr) getenv strerror (__isoc23_)?strto(d|l|ll|ul|ull) dprintf
clock_getres
# Only with PAPI, whose own calls are many
pthread_setcancelstate
# Only in wrappers, as part of the call that the program made
__real_.* .*_try(lock|rdlock|wrlock|wait) pthread_testcancel exec(v|ve|vp) omp_.*
sig(addset|delset|ismember) _ZN6Kokkos.* __cxa_demangle free
# Made by the linker or the compiler
__(start|stop)_tw_.* __aarch64_.*
'

check_libc() {
    nm --extern-only "$build/lib/libtracewrap.a" | ALLOWED=$allowed awk '
        BEGIN {
            list = ENVIRON["ALLOWED"]
            gsub(/#[^\n]*/, "", list)
            for (n = split(list, names); n > 0; n--)
                pattern = pattern "|" names[n]
        }
        /:$/ { member = $1 }
        $1 == "U" { user[$2] = member }
        NF == 3 { defined[$3] = 1 }
        END {
            for (name in user)
                if (!(name in defined) && name !~ "^(" substr(pattern, 2) ")$") {
                    print user[name] " calls " name ", which a program may replace: see mk/check_runtime.sh"
                    wrong = 1
                }
            exit wrong
        }'
}

# These are called only under their callers' hold, but for the last, whose conversions are exact.
held='settings event_types clock fortran_api'

check_floats() {
    objdump -dr --no-show-raw-insn "$build"/lib/libtracewrap*.a | awk -v held=" $held " '
        function finish() {
            if (computes && !holds && !index(held, " " member " ")) {
                print member ".o computes with doubles, and lacks TW_HOLD_FLOATS(): see src/arch/floats.h"
                wrong = 1
            }
            computes = holds = 0
        }
        /file format/ { finish(); member = $1; sub(/\.o:$/, "", member) }
        $2 ~ /^(v?(add|sub|mul|div|min|max|comi)s[sd]|v?cvt.*|f(add|sub|mul|div|madd|cmpe|cvt.*)|[su]cvtf)$/ { computes = 1 }
        /tw_arch_hold_floats/ { holds = 1 }
        END { finish(); exit wrong }'
}

# Compiles the runtime as it is inside a handler, where tw_in_handler() is true, and has the linker
# drop all that the handlers do not refer to. Whatever a table of functions names counts as reached.
check_handlers() {
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    banned='nanosleep clock_nanosleep futex sched_yield pselect6 wait4 flock fsync fallocate'
    {
        echo '#include <sys/syscall.h>'
        echo '#define TW_ASSUME_IN_HANDLER true'
        for call in $banned; do
            printf '#undef SYS_%s\n#define SYS_%s banned_%s()\nlong banned_%s(void);\n' "$call" "$call" "$call" "$call"
        done
    } >"$work/handler.h"
    arch=$(uname -m)
    [ -d "src/arch/$arch" ] || arch=generic
    cc -O0 -w -r -Wl,--unique='.*' -nostdlib -fno-builtin -fno-asynchronous-unwind-tables -ffunction-sections -fdata-sections -D_GNU_SOURCE -include "$work/handler.h" \
        -DTW_DEBUGGER_SUPPORT='""' -Iinclude -Isrc -I"src/arch/$arch" -I"$build/gen" src/*.c \
        src/output/*.c src/core/*.c src/sampler/*.c src/cyg_profile/values.c "src/arch/$arch"/*.c \
        src/common/event_types.c src/common/papi.c src/common/unwind_table.c -o "$work/all.o"
    # The linker would keep these, and through them the whole runtime.
    objcopy -R '.note*' -R '.init_array*' "$work/all.o"
    ld -r --gc-sections --require-defined=tw_handle_sample --require-defined=tw_papi_overflowed \
        "$work/all.o" -o "$work/reached.o"
    readelf --wide --relocs "$work/reached.o" | UNSEEN=$(nm -u "$work/reached.o" | awk '{ printf " %s ", $2 }') awk '
        /^Relocation section/ { user = $3; sub(/^.\.rela/, "", user); sub(/.$/, "", user) }
        # What is defined in a file that was not compiled above could reach anything.
        ($5 ~ /^banned_|printf|sleep|fallocate|^tw_parts$/ || $5 ~ /^tw_/ && index(ENVIRON["UNSEEN"], " " $5 " ")) &&
            !seen[user, $5]++ {
            sub(/^banned_/, "", $5)
            print "a sample handler can reach " $5 " in " user
            wrong = 1
        }
        END { exit wrong }'
}

"check_$2"
