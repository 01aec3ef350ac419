#include "analysis/wait_groups.h"

struct tw_wait_group *tw_group_waits(const struct tw_model *model, bool only_mpi)
{
    struct tw_wait_group *map = NULL;
    TW_EACH (wait, model->waits) {
        if (only_mpi && !tw_is_mpi_wait(wait->kind))
            continue;
        struct tw_wait_key key = {wait->kind, model->nodes[wait->node].function, wait->cause_thread,
                                  model->nodes[wait->cause_node].function};
        if (hmgeti(map, key) < 0)
            hmputs(map, ((struct tw_wait_group){key, .for_work = tw_is_waiting_for_work(wait)}));
        struct tw_wait_group *group = hmgetp(map, key);
        group->wait_s += wait->wait_s;
        if (model->processes[wait->process].rank >= 0)
            arrput(group->ranks, model->processes[wait->process].rank);
    }
    struct tw_wait_group *groups = TW_COPY(map, hmlenu(map));
    hmfree(map);
    return groups;
}

void tw_wait_groups_free(struct tw_wait_group *groups)
{
    TW_EACH (group, groups)
        arrfree(group->ranks);
    arrfree(groups);
}
