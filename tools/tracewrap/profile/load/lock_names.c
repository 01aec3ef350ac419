/* Names a process's locks. Those with one name and kind count together, so a name says as much as
 * it takes to tell a lock from the others that were used. */
#include <math.h>
#include <pthread.h>
#include <semaphore.h>

#include "profile/load/loader.h"

enum {
    MOST_FRAMES = 32, /* a damaged file may have a chain without end */
    MOST_BRANCHES = 2,
    /* So many locks of one variable are always told apart, and so many unless all are awaited
     * alike. Past that, only those that have one part in so many of its waiting. */
    FEW_PARTS = 4,
    MANY_PARTS = 16,
};

struct tw_lock_name {
    uint32_t key;          /* a label */
    char *name, *identity; /* the second is NULL if the name will do */
    double waited;         /* ticks */
    int index;             /* in the model, or TW_NONE before its first use */
};

struct tw_place_frame tw_own_frame(struct tw_place place)
{
    size_t index = arrlenu(place.frames) - 1;
    while (index > 0 && place.frames[index].in_system_header)
        index--;
    return place.frames[index];
}

struct tw_place_frame tw_whole_function(const struct tw_loader *loader, int index)
{
    const struct tw_function *function = &loader->model->functions[index];
    return (struct tw_place_frame){index, function->file, function->line, false};
}

/* ---- Parts of variables ---- */

struct variable {
    char *key;
    size_t count;
    double waited, most;
};

/* With the C library that the tool has, which is nearly always the program's. */
static size_t size_of_kind(const char *kind)
{
    static const struct {
        const char *kind;
        size_t size;
    } sizes[] = {{"mutex", sizeof(pthread_mutex_t)},
                 {"rwlock", sizeof(pthread_rwlock_t)},
                 {"condition", sizeof(pthread_cond_t)},
                 {"barrier", sizeof(pthread_barrier_t)},
                 {"semaphore", sizeof(sem_t)}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (strcmp(kind, sizes[i].kind) == 0)
            return sizes[i].size;
    return sizeof(int);
}

static bool stands_out(const struct variable *variable, const struct tw_lock_name *lock)
{
    bool are_alike =
        variable->waited > 0 && variable->most < 2 * variable->waited / (double)variable->count;
    if (variable->count <= FEW_PARTS)
        return true;
    return !are_alike &&
           (variable->count <= MANY_PARTS || lock->waited > variable->waited / MANY_PARTS);
}

static void name_parts(struct tw_loader *loader)
{
    struct variable *variables = NULL;
    for (ptrdiff_t i = 0; i < hmlen(loader->lock_names); i++) {
        const struct tw_lock_name *lock = &loader->lock_names[i];
        if (!lock->identity)
            continue;
        if (shgeti(variables, lock->identity) < 0)
            shputs(variables, (struct variable){.key = lock->identity});
        struct variable *variable = shgetp(variables, lock->identity);
        variable->count++;
        variable->waited += lock->waited;
        variable->most = fmax(variable->most, lock->waited);
    }
    for (ptrdiff_t i = 0; i < hmlen(loader->lock_names); i++) {
        struct tw_lock_name *lock = &loader->lock_names[i];
        const struct variable *variable = lock->identity ? shgetp(variables, lock->identity) : NULL;
        const struct tw_stored_label *label = tw_loader_label(loader, lock->key);
        char *part =
            variable && stands_out(variable, lock)
                ? tw_name_part(loader->naming, tw_loader_module(loader, label->module),
                               label->address, size_of_kind(label->name), variable->count > 1)
                : NULL;
        if (part)
            tw_append(&lock->name, "%s", part);
        free(part);
    }
    shfree(variables);
}

/* ---- Places ---- */

/* The places that made or first took locks, and their callers, form a tree. */
struct caller_tree {
    struct tw_index_by_text *nodes; /* by parent and frame */
    int *branches;                  /* an array: how many callers each node has */
};

struct step {
    struct tw_place_frame frame;
    int node;
};

/* A futex has been moved to the program's call already, and a construct is known by its line. */
static bool is_named_by_callers(const struct tw_stored_label *label)
{
    return label->kind == TW_LABEL_LOCK_SITE && strcmp(label->name, TW_FUTEX_KIND) != 0 &&
           strncmp(label->name, "std::", 5) != 0 &&
           (strncmp(label->name, "omp ", 4) != 0 || strcmp(label->name, "omp lock") == 0);
}

static void add_step(struct caller_tree *tree, struct step **steps, const char *kind,
                     struct tw_place_frame frame)
{
    int parent = *steps ? arrlast(*steps).node : TW_NONE;
    char *key = tw_format("%s %d %d %d", kind, parent, frame.function, frame.line);
    int node = tw_index_for(&tree->nodes, key, arrlen(tree->branches));
    if (node == arrlen(tree->branches)) {
        arrput(tree->branches, 0);
        if (parent != TW_NONE)
            tree->branches[parent]++;
    }
    arrput(*steps, ((struct step){frame, node}));
}

/* An array: the program's own frames, from the label's site out. */
static struct step *add_steps(struct tw_loader *loader, struct caller_tree *tree,
                              const struct tw_stored_label *label)
{
    struct step *steps = NULL;
    const struct tw_stored_label *link = label;
    for (int links = 0; link && links < MOST_FRAMES; links++) {
        struct tw_place place = tw_loader_call_site(loader, link);
        for (ptrdiff_t i = arrlen(place.frames) - 1; i >= 0; i--)
            if (!place.frames[i].in_system_header)
                add_step(tree, &steps, label->name, place.frames[i]);
        link = tw_loader_label(loader, link->context);
        link = link && link->kind == TW_LABEL_CALLER ? link : NULL;
    }
    return steps;
}

static void add_place(const struct tw_loader *loader, char **text, const char *link,
                      struct tw_place_frame frame)
{
    const char *function = loader->model->functions[frame.function].name;
    char *place = tw_name_and_line(function, frame.file, frame.line);
    tw_append(text, " %s %s", link, place);
    free(place);
}

/* Without inlining, std::mutex makes all its calls from one function in a system header. The timed
 * function around it then says more. */
static struct tw_place_frame frame_of_site(struct tw_loader *loader,
                                           const struct tw_stored_label *label)
{
    struct tw_place_frame frame = tw_own_frame(tw_loader_call_site(loader, label));
    const struct tw_stored_label *context = tw_loader_label(loader, label->context);
    if (!frame.in_system_header || !context || context->kind != TW_LABEL_FUNCTION)
        return frame;
    return tw_whole_function(
        loader, tw_name_hooked(loader->naming, tw_loader_module(loader, context->module), context));
}

/* A function that is reached from several places is a helper, and those places come first. */
static char *name_by_place(struct tw_loader *loader, const struct tw_stored_label *label,
                           const struct caller_tree *tree, const struct step *steps)
{
    struct tw_place_frame named[1 + MOST_BRANCHES] = {steps ? steps->frame
                                                            : frame_of_site(loader, label)};
    size_t count = 1;
    for (ptrdiff_t i = 1; i < arrlen(steps) && count <= MOST_BRANCHES; i++)
        if (tree->branches[steps[i - 1].node] > 1)
            named[count++] = steps[i].frame;
    bool is_construct = count == 1 && strncmp(label->name, "omp ", 4) == 0;
    char *raw = is_construct ? tw_name_openmp_object(loader, label) : tw_format("%s", label->name);
    for (size_t i = count; !is_construct && i > 0; i--)
        add_place(loader, &raw, i == count ? "from" : "via", named[i - 1]);
    char *name = tw_valid_copy(raw);
    free(raw);
    return name;
}

static void name_places(struct tw_loader *loader)
{
    struct caller_tree tree = {0};
    struct step **steps = tw_zeroed(hmlenu(loader->lock_names), sizeof(struct step *));
    sh_new_arena(tree.nodes);
    for (ptrdiff_t i = 0; i < hmlen(loader->lock_names); i++) {
        const struct tw_stored_label *label = tw_loader_label(loader, loader->lock_names[i].key);
        steps[i] = is_named_by_callers(label) ? add_steps(loader, &tree, label) : NULL;
    }
    for (ptrdiff_t i = 0; i < hmlen(loader->lock_names); i++) {
        struct tw_lock_name *lock = &loader->lock_names[i];
        if (steps[i])
            lock->name = name_by_place(loader, tw_loader_label(loader, lock->key), &tree, steps[i]);
        arrfree(steps[i]);
    }
    free((void *)steps);
    shfree(tree.nodes);
    arrfree(tree.branches);
}

/* ---- Either ---- */

static struct tw_lock_name *entry_for(struct tw_loader *loader, const struct tw_stored_label *label)
{
    if (hmgeti(loader->lock_names, label->key) < 0) {
        struct tw_lock_name lock = {label->key, .index = TW_NONE};
        if (label->kind == TW_LABEL_LOCK_VARIABLE) {
            char *place;
            lock.name = tw_name_variable(loader->naming, tw_loader_module(loader, label->module),
                                         label->address, &place);
            lock.identity = tw_format("%s %s", label->name, place);
            free(place);
        }
        hmputs(loader->lock_names, lock);
    }
    return hmgetp(loader->lock_names, label->key);
}

void tw_name_locks(struct tw_loader *loader)
{
    for (ptrdiff_t i = 0; i < hmlen(loader->stored->threads); i++)
        TW_EACH (row, loader->stored->threads[i].locks) {
            const struct tw_stored_label *label = tw_loader_label(loader, row->lock);
            if (label && strcmp(label->name, "thread") != 0) /* a join is no lock */
                entry_for(loader, label)->waited += (double)row->wait_ticks;
        }
    name_parts(loader);
    name_places(loader);
}

int tw_lock_for(struct tw_loader *loader, char *key, const char *name, const char *kind)
{
    ptrdiff_t count = arrlen(loader->model->locks);
    int index = tw_index_for(&loader->locks, key, count);
    if (index == count)
        arrput(loader->model->locks,
               ((struct tw_lock){.name = tw_format("%s", name), .kind = tw_format("%s", kind)}));
    return index;
}

int tw_loaded_lock(struct tw_loader *loader, const struct tw_stored_label *label)
{
    struct tw_lock_name *lock = entry_for(loader, label);
    if (lock->index != TW_NONE)
        return lock->index;
    if (!lock->name)
        lock->name = name_by_place(loader, label, NULL, NULL);
    char *key = tw_format("%s %s", lock->identity ? lock->identity : label->name, lock->name);
    lock->index = tw_lock_for(loader, key, lock->name, label->name);
    return lock->index;
}

void tw_lock_names_free(struct tw_loader *loader)
{
    for (ptrdiff_t i = 0; i < hmlen(loader->lock_names); i++) {
        free(loader->lock_names[i].name);
        free(loader->lock_names[i].identity);
    }
    hmfree(loader->lock_names);
}
