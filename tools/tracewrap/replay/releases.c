/* Matches a thread's wake-up with the release that caused it. */
#include <math.h>

#include "replay/synchronisation.h"
#include "replay/thread_waits.h"

enum {
    FEWEST_RELEASES = 4096
};

struct tw_release {
    uint64_t key;
    struct tw_timestamp timestamp; /* the latest, with the prediction for the last of them all */
};

/* Tokens are never retired, but a wake-up follows its release closely. So the older half goes. */
static void forget_old_releases(struct tw_engine *engine)
{
    struct tw_release **releases = &engine->sync->releases;
    double mean_s = 0;
    for (ptrdiff_t i = 0; i < hmlen(*releases); i++)
        mean_s += (*releases)[i].timestamp.at_s / (double)hmlen(*releases);
    for (ptrdiff_t i = hmlen(*releases) - 1; *releases && i >= 0; i--)
        if (!((*releases)[i].timestamp.at_s > mean_s)) {
            uint64_t key = (*releases)[i].key;
            tw_timestamp_clear(engine, &(*releases)[i].timestamp);
            (void)hmdel(*releases, key);
        }
}

void tw_release(struct tw_engine *engine, struct tw_cursor *cursor, uint32_t token)
{
    struct tw_release **releases = &engine->sync->releases;
    struct tw_release latest = {tw_token_key(cursor, token), tw_cursor_timestamp(engine, cursor)};
    struct tw_release *earlier = hmgetp_null(*releases, latest.key);
    if (earlier) {
        latest.timestamp.predicted_s =
            fmax(latest.timestamp.predicted_s, earlier->timestamp.predicted_s);
        tw_timestamp_clear(engine, &earlier->timestamp);
    } else if (hmlen(*releases) > FEWEST_RELEASES + 16 * arrlen(engine->model->threads)) {
        forget_old_releases(engine);
    }
    hmputs(*releases, latest);
    cursor->released.token = token;
    cursor->released.node = cursor->top->node;
    cursor->released.at_s = cursor->now_s;
}

void tw_resolve_wake_up(struct tw_engine *engine, struct tw_cursor *cursor, uint32_t token)
{
    const struct tw_release *found =
        hmgetp_null(engine->sync->releases, tw_token_key(cursor, token));
    enum tw_function_kind kind = tw_open_kind(engine, cursor);
    if (!found)
        return;
    cursor->awaited_token = token;
    tw_cursor_await(engine, cursor, &found->timestamp,
                    kind == TW_KIND_LOCK                           ? TW_WAIT_LOCK
                    : kind == TW_KIND_DEVICE                       ? TW_WAIT_DEVICE
                    : kind == TW_KIND_BARRIER                      ? TW_WAIT_BARRIER
                    : engine->roles[cursor->top->node] == TW_JOINS ? TW_WAIT_JOIN
                                                                   : TW_WAIT_CONDITION,
                    true);
    if (engine->thread_waits && kind == TW_KIND_BARRIER) {
        struct tw_timestamp own = tw_cursor_timestamp(engine, cursor);
        tw_end_idle_waits(engine, token, &own, &found->timestamp);
        tw_timestamp_clear(engine, &own);
    }
}

void tw_releases_free(struct tw_engine *engine)
{
    for (ptrdiff_t i = 0; i < hmlen(engine->sync->releases); i++)
        tw_timestamp_clear(engine, &engine->sync->releases[i].timestamp);
    hmfree(engine->sync->releases);
}
