#include "wrap/openmp/task_bodies.h"

#include "common/limits.h"

static tw_body *bodies[TW_MAX_TASK_BODIES];

__attribute__((noinline)) static void run(void *data, unsigned index)
{
    tw_body *body = TW_LOAD(bodies[index]);
    tw_task_begin(tw_task_address(body), &body, NULL);
    body(data);
    tw_task_end(&body, NULL);
}

/* clang-format off */
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) \
                       each(n##4) each(n##5) each(n##6) each(n##7)
#define SIXTY_FOUR(each, n) EIGHT(each, n##0) EIGHT(each, n##1) EIGHT(each, n##2) EIGHT(each, n##3) \
                            EIGHT(each, n##4) EIGHT(each, n##5) EIGHT(each, n##6) EIGHT(each, n##7)
#define ALL(each) SIXTY_FOUR(each, 00) SIXTY_FOUR(each, 01) SIXTY_FOUR(each, 02) SIXTY_FOUR(each, 03) \
                  SIXTY_FOUR(each, 04) SIXTY_FOUR(each, 05) SIXTY_FOUR(each, 06) SIXTY_FOUR(each, 07)
#define DEFINE(octal) static void stand_in_##octal(void *data) { run(data, octal); }
#define LIST(octal) stand_in_##octal,
ALL(DEFINE)
static tw_body *const stand_ins[] = {ALL(LIST)};
/* clang-format on */
_Static_assert(sizeof stand_ins == sizeof bodies, "each body needs a stand-in");

tw_body *tw_timed_task(tw_body *body)
{
    static bool said;
    size_t first = tw_hash_word((uintptr_t)body) >> 40;
    for (size_t step = 0; step < TW_MAX_TASK_BODIES; step++) {
        size_t index = (first + step) % TW_MAX_TASK_BODIES;
        tw_body *held = TW_LOAD(bodies[index]);
        if ((!held && TW_CAS(bodies[index], held, body)) || held == body)
            return stand_ins[index];
    }
    tw_warn_once(&said, "The program has more OpenMP task constructs than tracewrap can time. The "
                        "rest count as part of the barrier or wait that runs them.");
    return body;
}
