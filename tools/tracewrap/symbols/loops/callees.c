#include "symbols/loops/callees.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool matches_any(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

bool tw_never_returns(const char *name)
{
    return matches_any("@(abort|exit|_exit|_Exit|quick_exit|pthread_exit|thrd_exit|?(v)err?(x)|"
                       "?(_|sig)longjmp|__longjmp_chk|__assert_fail|__stack_chk_fail|__chk_fail|"
                       "_Unwind_Resume|__cxa_@(throw|rethrow|bad_|call_unexpected|call_terminate)*|"
                       "__clang_call_terminate|_ZSt9terminatev|_ZSt+([0-9])__throw_*|"
                       "_ZSt21__glibcxx_assert_fail*|"
                       "_gfortran_@(stop_|error_stop_|runtime_error|os_error|abort|exit_)*)",
                       name);
}

bool tw_is_hook_name(const char *name)
{
    return matches_any("@(__cyg_profile_func_*|trace_*_v1)", name);
}

/* A vector form is named _ZGV, a letter for its instruction set, N or M, and its lanes. */
bool tw_read_math_call(const char *name, struct tw_instruction *call)
{
    if (strncmp(name, "_ZGV", 4) == 0 && name[4] && strchr("bcdens", name[4]) &&
        (name[5] == 'N' || name[5] == 'M')) {
        call->traits |=
            TW_IS_FLOATING | TW_IS_PACKED | (strchr("bn", name[4]) ? TW_IS_BASELINE : 0);
        call->bits = name[4] == 's' ? 0 : name[4] == 'e' ? 512 : strchr("cd", name[4]) ? 256 : 128;
        call->lanes = 2; /* at the least */
        return true;
    }
    if (!matches_any("?(__)?(c)@(?(a)@(sin|cos|tan)?(h)|sincos|atan2|exp?(2|10|m1)|log?(2|10|1p)|"
                     "pow|sqrt|cbrt|hypot|erf?(c)|[lt]gamma|fmod|floor|ceil|?(l)round|fm@(in|ax))"
                     "?(f|l)?(_finite)",
                     name))
        return false;
    call->traits |= TW_IS_FLOATING | TW_IS_LIBM_CALL;
    return true;
}
