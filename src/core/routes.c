#include "core/routes.h"

#include "common/limits.h"

enum {
    MOST_ROUTES = TW_MAX_PATHS,
    MOST_ROUTES_WITH_TESTS = MOST_ROUTES / 2,
    /* The rest are left for wrapped calls. */
    MOST_LINKS_FOR_FUNCTIONS = TW_MAX_CALLER_LINKS / 4 * 3,
};

int (*tw_walk_callers)(struct tw_thread *thread, uintptr_t sp, const struct tw_caller **callers);

static uint32_t links;

/* The start of the function that a call returns to, or 0. */
static uintptr_t function_at(uintptr_t address)
{
    const struct tw_module *module = tw_module_known(address);
    uint64_t start, description;
    return module && tw_unwind_table_find(&module->unwind, address - 1, &start, &description)
               ? start
               : 0;
}

/* The function whose native frame holds the top frame, or 0 if that is not known. */
static uintptr_t top_function(const struct tw_thread *thread)
{
    const struct tw_frame *frame = thread->top;
    while (((struct tw_label *)frame->path->stored.row.owner)->kind == TW_LABEL_REGION)
        frame--;
    return frame->call_site ? function_at(frame->hook_site) : 0;
}

bool tw_is_in_top_function(const struct tw_thread *thread, uintptr_t return_address)
{
    uintptr_t function = top_function(thread);
    return function && function == function_at(return_address);
}

static uintptr_t return_address_of(const struct tw_frame *frame)
{
    return frame->call_site ? frame->call_site : frame->hook_site;
}

static struct tw_row *first_row(const struct tw_thread *thread, uint64_t key,
                                const struct tw_frame *frame)
{
    return tw_table_find(&thread->routes, tw_route_start(thread, frame), tw_route_site(key, frame));
}

/* Recursion can reach a call in any number of ways. A first row counts them in its id. */
static bool has_room_for_tests(const struct tw_thread *thread, const struct tw_row *first)
{
    return thread->routes.count < MOST_ROUTES_WITH_TESTS &&
           (!first || first->id < TW_MAX_WAYS_TO_A_CALL);
}

/* ---- Finding ---- */

struct chain {
    uint64_t hash;
    uint32_t id, most_links;
};

/* From the outermost caller in, so that chains share their labels. */
static void extend(struct chain *chain, uintptr_t address)
{
    chain->hash = tw_hash_word(chain->hash ^ address);
    struct tw_label *link = tw_label_find(TW_LABEL_CALLER, chain->hash);
    if (!link && chain->id != TW_MANY_CALLERS && TW_LOAD(links) < chain->most_links) {
        TW_ADD(links, 1);
        link = tw_label_get(TW_LABEL_CALLER, chain->hash, address, NULL);
    }
    if (link && chain->id != TW_MANY_CALLERS) {
        link->context = chain->id;
        chain->id = tw_label_id(link);
    } else {
        chain->id = TW_MANY_CALLERS;
    }
}

/* A wrapped call has a path for each chain of calls. A function has one for each chain of calling
 * functions, or else every timed caller would multiply the tree by its call sites. */
static void name_route(struct tw_route *route, const struct tw_label *label,
                       const struct tw_frame *frame, uintptr_t parent)
{
    bool is_function = label->kind == TW_LABEL_FUNCTION;
    struct chain chain = {.most_links =
                              is_function ? MOST_LINKS_FOR_FUNCTIONS : TW_MAX_CALLER_LINKS};
    for (int i = route->count - 1; i >= 0; i--) {
        uintptr_t address = route->callers[i].address, function = function_at(address);
        if (i > 0 && function && function == function_at(route->callers[i - 1].address))
            continue;
        extend(&chain, address);
        if (function != parent)
            route->variant = tw_hash_word(route->variant ^ function);
    }
    if (is_function) {
        uintptr_t host = function_at(frame->hook_site);
        extend(&chain, frame->hook_site);
        if (host != parent && (label->name[0] || host != function_at(label->address + 1)))
            route->variant = tw_hash_word(route->variant ^ host);
    } else if (label->kind != TW_LABEL_PARALLEL) {
        route->variant = chain.hash;
    }
    route->chain = chain.id;
    if (chain.id == TW_MANY_CALLERS)
        route->variant = 0;
}

struct tw_route tw_route_find(struct tw_thread *thread, const struct tw_label *label,
                              const struct tw_frame *frame)
{
    struct tw_route route = {.chain = TW_MANY_CALLERS};
    if (!has_room_for_tests(thread, first_row(thread, label->key, frame)))
        return route;
    route.chain = 0;
    if (!label->module || frame->sp > thread->top->sp)
        return route;
    uintptr_t parent = top_function(thread);
    const struct tw_caller nearest = {.address = return_address_of(frame)};
    bool is_function = label->kind == TW_LABEL_FUNCTION;
    bool is_inlined = is_function && frame->call_site == thread->top->call_site &&
                      function_at(frame->hook_site) == parent;
    bool is_direct = parent && function_at(nearest.address) == parent;
    if (is_direct && !is_function)
        return route;
    if (!is_inlined && !tw_is_own_code(nearest.address)) {
        route.count =
            tw_walk_callers && !is_direct ? tw_walk_callers(thread, frame->sp, &route.callers) : -1;
        if (is_function && route.count > 0 && route.callers->address != nearest.address)
            route.count = -1; /* the frame is on another stack */
    }
    if (route.count < 0) {
        route.callers = &nearest;
        route.count = is_function && tw_module_known(nearest.address) == label->module;
    }
    name_route(&route, label, frame, parent);
    /* The site is part of the route's key, and needs no test. */
    int known = route.count > 0 && route.callers->address == nearest.address;
    route.count -= known;
    route.callers = route.count && route.callers != &nearest ? route.callers + known : NULL;
    return route;
}

/* ---- Adding ---- */

static struct tw_row *find_or_add(struct tw_table *routes, uint64_t a, uint64_t b, uint32_t offset)
{
    struct tw_row *row = tw_table_find(routes, a, b);
    if (row || routes->count >= MOST_ROUTES)
        return row;
    row = tw_table_add(routes, &(struct tw_row){.key = {a, b}, .spare = offset});
    if (row)
        row->id = 0;
    return row;
}

/* 0 for no test. An OpenMP construct's sp is its parent's, so a caller's word may lie below it. */
static uint32_t offset_of(const struct tw_frame *frame, const struct tw_route *route, int index)
{
    bool is_tested =
        route->callers && index < route->count && (uintptr_t)route->callers[index].slot > frame->sp;
    return is_tested ? (uint32_t)((uintptr_t)route->callers[index].slot - frame->sp) : 0;
}

void tw_route_add(struct tw_thread *thread, uint64_t key, const struct tw_frame *frame,
                  const struct tw_route *route)
{
    if (frame->sp > thread->top->sp ||
        (thread->routes.count >= MOST_ROUTES && !first_row(thread, key, frame)))
        return;
    uint64_t signals = tw_signals_block();
    struct tw_row *first = find_or_add(&thread->routes, tw_route_start(thread, frame),
                                       tw_route_site(key, frame), offset_of(frame, route, 0));
    struct tw_row *row = first;
    if (first)
        first->id++;
    /* Frames of varying size may put the words elsewhere. The latest call then has its way. */
    for (int i = 0; row; i++) {
        uint32_t offset = offset_of(frame, route, i);
        struct tw_row *next =
            offset ? find_or_add(&thread->routes, (uintptr_t)row, *route->callers[i].slot,
                                 offset_of(frame, route, i + 1))
                   : NULL;
        row->spare = next ? offset : 0;
        row->owner = next ? (void *)next : frame->path;
        row = next;
    }
    tw_signals_restore(signals);
}
