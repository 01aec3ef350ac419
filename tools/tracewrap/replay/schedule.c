/* Whose turn it is: a binary heap of cursors, the earliest first. */
#include "replay/engine.h"

static uint32_t *place_of(const struct tw_engine *engine, const struct tw_cursor *cursor)
{
    return &engine->places[cursor - engine->cursors];
}

static void put(struct tw_engine *engine, size_t place, struct tw_turn turn)
{
    engine->schedule[place] = turn;
    *place_of(engine, turn.cursor) = (uint32_t)place;
}

void tw_schedule_move(struct tw_engine *engine, struct tw_cursor *cursor, double at_s)
{
    struct tw_turn *heap = engine->schedule;
    size_t place = *place_of(engine, cursor), count = arrlenu(heap);
    for (; place > 0 && heap[(place - 1) / 2].at_s > at_s; place = (place - 1) / 2)
        put(engine, place, heap[(place - 1) / 2]);
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && heap[child + 1].at_s < heap[child].at_s;
        if (!(heap[child].at_s < at_s))
            break;
        put(engine, place, heap[child]);
    }
    put(engine, place, (struct tw_turn){at_s, cursor});
}

void tw_schedule_add(struct tw_engine *engine, struct tw_cursor *cursor, double at_s)
{
    *place_of(engine, cursor) = (uint32_t)arrlen(engine->schedule);
    arrput(engine->schedule, ((struct tw_turn){at_s, cursor}));
    tw_schedule_move(engine, cursor, at_s);
}

void tw_schedule_remove_first(struct tw_engine *engine)
{
    struct tw_turn last = arrpop(engine->schedule);
    *place_of(engine, last.cursor) = 0;
    if (arrlen(engine->schedule) > 0)
        tw_schedule_move(engine, last.cursor, last.at_s);
}
