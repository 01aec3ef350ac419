#include "tcc-wrap/wrappers.h"

const struct tw_wrapper tw_wrappers[] = {
#define TW_WRAPPED(family, name) {TW_FAMILY_##family, #name},
#include "wrapped.def"
#undef TW_WRAPPED
    {0}};
