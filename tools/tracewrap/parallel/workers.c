#include "parallel/workers.h"

#include <stdint.h>
#include <unistd.h>

#include "parallel/children.h"
#include "parallel/transport.h"

/* The end of this program's code, which the linker provides. */
extern const char etext[];

/* What goes to the workers, before the bytes of the job. */
struct order {
    tw_task *task;
    uintptr_t end_of_code; /* tells one build from another */
    char *directory;       /* the first process's current one, if a launcher started the workers */
    int *owners;           /* an array */
};

static bool are_busy;

static uintptr_t offset_of(uintptr_t code)
{
    return code - (uintptr_t)tw_serve_tasks;
}

tw_any_function *tw_pack_function(struct tw_packer *packer, tw_any_function *function)
{
    uintptr_t offset = function ? offset_of((uintptr_t)function) : 0;
    TW_PACK_VALUE(packer, offset);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return offset ? (tw_any_function *)((uintptr_t)tw_serve_tasks + offset) : NULL;
}

static void pack_order(struct tw_packer *packer, struct order *order)
{
    TW_PACK_VALUE(packer, order->end_of_code);
    TW_PACK_FUNCTION(packer, order->task);
    tw_pack_text(packer, &order->directory);
    TW_PACK_ARRAY(packer, order->owners);
}

/* Orders go down a tree. Among a launcher's ranks it is binary, but children can hear only from
 * their parent. */
static int branches(void)
{
    return tw_is_launched() ? 2 : tw_transport_size();
}

/* An empty one dismisses them. */
static void pass_on(const char *order, size_t size)
{
    int first = branches() * tw_transport_rank() + 1;
    for (int rank = first; rank < first + branches() && rank < tw_transport_size(); rank++)
        tw_transport_send(rank, order, size);
}

static char **do_own_items(tw_task *task, void *context, const char *job, const int *owners)
{
    int *items = NULL;
    TW_EACH (owner, owners)
        if (*owner == tw_transport_rank())
            arrput(items, (int)(owner - owners));
    char **results = items ? task(context, job, items) : NULL;
    arrfree(items);
    return results;
}

/* No result is sent before all are done, since a send would hold the worker up until the first
 * process has come to that item. */
static void obey(const char *bytes)
{
    struct tw_packer packer = {.in = bytes};
    struct order order = {0};
    pack_order(&packer, &order);
    if (order.end_of_code != offset_of((uintptr_t)etext))
        tw_die("the launcher has started different builds of tracewrap; install one on all hosts");
    /* Where that directory is missing, relative paths must not find other files. */
    if (order.directory && chdir(order.directory) != 0 && chdir("/proc") != 0)
        tw_die("cannot change to the directory %s", order.directory);
    char **results = do_own_items(order.task, NULL, packer.in, order.owners);
    TW_EACH (result, results) {
        tw_transport_send(0, *result, arrlenu(*result));
        arrfree(*result);
    }
    arrfree(results);
    arrfree(order.owners);
    free(order.directory);
}

void tw_serve_tasks(void)
{
    for (size_t size = 1; size > 0;) {
        char *bytes = tw_transport_receive((tw_transport_rank() - 1) / branches(), &size);
        pass_on(bytes, size);
        if (size > 0)
            obey(bytes);
        free(bytes);
    }
}

int *tw_deal_items(int count)
{
    int processes = tw_is_launched() ? tw_transport_size() : (int)tw_count_jobs((size_t)count);
    processes = processes < count ? processes : count;
    tw_transport_add_children(processes, tw_serve_tasks);
    processes = processes < tw_transport_size() ? processes : tw_transport_size();
    /* With fewer items than ranks, the first has none. */
    int last = tw_is_launched() && count < tw_transport_size() ? count : processes - 1;
    int *owners = NULL;
    for (int item = 0; item < count; item++)
        arrput(owners, last - item % processes);
    return owners;
}

static void give_order(tw_task *task, const char *job, const int *owners)
{
    struct tw_packer packer = {0};
    struct order order = {task, offset_of((uintptr_t)etext),
                          tw_is_launched() ? getcwd(NULL, 0) : NULL, (int *)owners};
    pack_order(&packer, &order);
    tw_pack_bytes(&packer, (char *)job, arrlenu(job));
    pass_on(packer.out, arrlenu(packer.out));
    arrfree(packer.out);
    free(order.directory);
}

void tw_share_task(tw_task *task, const char *job, const int *owners, tw_take_result *take,
                   void *context)
{
    are_busy = true;
    if (tw_transport_size() > 1)
        give_order(task, job, owners);
    char **own = do_own_items(task, context, job, owners);
    for (int item = 0, done = 0; item < arrlen(owners); item++) {
        size_t size = 0;
        char *received = owners[item] > 0 ? tw_transport_receive(owners[item], &size) : NULL;
        char *result = owners[item] == 0 && own ? own[done++] : NULL;
        if (take && owners[item] >= 0)
            take(context, item, size > 0 ? received : result);
        arrfree(result);
        free(received);
    }
    arrfree(own);
    are_busy = false;
}

bool tw_dismiss_workers(void)
{
    if (!are_busy)
        pass_on(NULL, 0);
    return !are_busy;
}
