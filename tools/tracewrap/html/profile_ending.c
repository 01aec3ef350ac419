/* Where the threads of an unfinished run stood, and whether that was a deadlock. */
#include "analysis/hang_text.h"
#include "html/builder.h"
#include "text/status.h"

enum {
    ENDING_WIDTH = 1000, /* the browser breaks the lines */
    LONGEST_ENDING = 100 * 1000,
    MEMBERS_NAMED = 4,
};

/* What leads the text report of a run that died, as that has it. */
static json_t *lead_json(const struct tw_model *model)
{
    struct tw_text_buffer buffer;
    tw_status_lead(
        model, &(struct tw_terminal){.out = tw_text_buffer_begin(&buffer), .width = ENDING_WIDTH});
    char *whole = tw_text_buffer_finish(&buffer), *part = tw_valid_text(whole, LONGEST_ENDING);
    json_t *string = json_string(part);
    free(whole);
    free(part);
    return string ? string : json_string("");
}

static json_t *stands_json(struct tw_html_builder *builder, const struct tw_hang *hang)
{
    const struct tw_model *model = builder->model;
    json_t *list = json_array();
    TW_EACH (status, model->statuses) {
        int thread = builder->choice->threads[status->thread];
        if (status->ended || thread == TW_NONE)
            continue;
        json_array_append_new(
            list, json_pack("{s:i, s:i, s:o}", "thread", thread, "func",
                            tw_html_function_at(builder, status->node), "awaited",
                            tw_html_text(hang->waits_for[status - model->statuses].waiting_for)));
    }
    return list;
}

static json_t *deadlock_json(struct tw_html_builder *builder, const struct tw_deadlock *deadlock)
{
    const struct tw_model *model = builder->model;
    const struct tw_thread_status *first = &model->statuses[deadlock->members[0]];
    ptrdiff_t count = arrlen(deadlock->members);
    char *names = NULL;
    for (ptrdiff_t i = 0; i < count && i < MEMBERS_NAMED; i++) {
        char *name = tw_status_thread_name(model, deadlock->members[i]);
        tw_append(&names, "%s%s", !i ? "" : i == count - 1 ? " and " : ", ", name);
        free(name);
    }
    if (count > MEMBERS_NAMED)
        tw_append(&names, " and %td more", count - MEMBERS_NAMED);
    json_t *json = json_pack("{s:o, s:i, s:i}", "members", tw_html_text(names), "count", (int)count,
                             "thread", builder->choice->threads[first->thread]);
    free(names);
    return json;
}

json_t *tw_html_ending(struct tw_html_builder *builder)
{
    struct tw_hang hang = tw_hang_find(builder->model);
    json_t *lead = lead_json(builder->model);
    /* A run that goes on has no lead, and one look at it proves no deadlock. */
    bool is_deadlocked = hang.deadlocks && json_string_length(lead) > 0;
    json_t *json =
        json_pack("{s:o, s:o, s:o}", "text", lead, "stands", stands_json(builder, &hang),
                  "deadlock", is_deadlocked ? deadlock_json(builder, hang.deadlocks) : json_null());
    tw_hang_free(&hang);
    return json;
}
