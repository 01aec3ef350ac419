#include "analysis/hang_text.h"

enum {
    FRAMES_SHOWN = 8
};

const char *tw_process_state_name(const struct tw_process *process)
{
    return process->complete  ? "finished"
           : process->running ? "running"
           : process->remote  ? "unknown"
                              : "dead";
}

static void print_frames(FILE *out, const struct tw_model *model, int node, int room)
{
    if (node == TW_ROOT) {
        fputs("no timed function", out);
        return;
    }
    int parent = model->nodes[node].parent;
    if (parent != TW_ROOT && room > 1)
        print_frames(out, model, parent, room - 1);
    fprintf(out, "%s%s",
            parent == TW_ROOT ? ""
            : room > 1        ? " > "
                              : "... > ",
            tw_node_function(model, node)->name);
}

char *tw_status_path_text(const struct tw_model *model, int node)
{
    struct tw_text_buffer buffer;
    print_frames(tw_text_buffer_begin(&buffer), model, node, FRAMES_SHOWN);
    return tw_text_buffer_finish(&buffer);
}

char *tw_deadlock_step(const struct tw_model *model, const struct tw_hang *hang, int status)
{
    char *name = tw_status_thread_name(model, status);
    char *path = tw_status_path_text(model, model->statuses[status].node);
    char *step =
        tw_format("%s waits in %s for %s", name, path, hang->waits_for[status].waiting_for);
    free(name);
    free(path);
    return step;
}
