#include "analysis/steps/parts.h"

int tw_compare_repeated_calls(const void *a, const void *b)
{
    const struct tw_repeated_call *left = a, *right = b;
    int order = !left->record - !right->record;
    order = order ? order : TW_ORDER(right->time_s, left->time_s);
    return order ? order : left->thread - right->thread;
}

struct tw_repeated_call *tw_asked_calls(const struct tw_asked *asked)
{
    struct tw_repeated_call *calls = NULL;
    TW_EACH (call, asked->model->repetition->calls)
        if (call->node == asked->node)
            arrput(calls, *call);
    TW_SORT(calls, tw_compare_repeated_calls);
    return calls;
}
