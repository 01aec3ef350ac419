/* What the unwinder calls for a wrapper that has TW_MAY_BE_CANCELLED(). It calls nothing of the
 * unwinder's, so no program needs libgcc_s for it. An exception is seen when it is caught. */
#include <unwind.h>

#include "core/entries.h"

/* It has more parameters, which it does not need. */
_Unwind_Reason_Code tw_wrapper_personality(int version, _Unwind_Action actions);

_Unwind_Reason_Code tw_wrapper_personality(int version, _Unwind_Action actions)
{
    if (version == 1 && actions & _UA_FORCE_UNWIND)
        TW_TELL(unwinding);
    return _URC_CONTINUE_UNWIND;
}
