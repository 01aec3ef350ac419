#include "export/viewer_ids.h"

enum {
    FIRST_SPARE_ID = 1 << 22 /* the kernel's PID_MAX_LIMIT */
};

struct taken {
    int key;
};

static int take_id(struct taken **taken, int id)
{
    if (id <= 0 || id >= FIRST_SPARE_ID || hmgeti(*taken, id) >= 0)
        id = FIRST_SPARE_ID + (int)hmlen(*taken);
    hmputs(*taken, (struct taken){id});
    return id;
}

struct tw_viewer_ids tw_viewer_ids_of(const struct tw_model *model)
{
    struct tw_viewer_ids ids = {0};
    struct taken *taken = NULL;
    /* Viewers sort by name. */
    int digits = snprintf(NULL, 0, "%d", model->run.ranks > 0 ? model->run.ranks - 1 : 0);
    TW_EACH (process, model->processes) {
        int length = (int)strcspn(process->command, " ");
        char *name = process->rank >= 0
                         ? tw_format("rank %0*d on %s", digits, process->rank, process->host)
                         : tw_format("%.*s", length, process->command);
        arrput(ids.processes, ((struct tw_viewer_id){take_id(&taken, process->pid), name}));
    }
    TW_EACH (thread, model->threads) {
        bool is_first = thread == model->threads || thread[-1].process != thread->process;
        bool is_main = is_first && thread->tid == model->processes[thread->process].pid;
        int id = is_main && ids.processes ? ids.processes[thread->process].id
                                          : take_id(&taken, thread->tid);
        char *name = thread->is_queue ? tw_format("%s: %s", thread->name,
                                                  model->devices.list[thread->device].name)
                                      : tw_format("thread %u%s%s", thread->number,
                                                  *thread->name ? ": " : "", thread->name);
        arrput(ids.threads, ((struct tw_viewer_id){id, name}));
    }
    hmfree(taken);
    return ids;
}

void tw_viewer_ids_free(struct tw_viewer_ids *ids)
{
    TW_EACH (process, ids->processes)
        free(process->name);
    TW_EACH (thread, ids->threads)
        free(thread->name);
    arrfree(ids->processes);
    arrfree(ids->threads);
}
