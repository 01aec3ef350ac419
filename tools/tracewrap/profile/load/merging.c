#include "profile/load/merging.h"

#include <math.h>

#include "profile/model_packing.h"

/* ---- Packing ---- */

/* A module, as the process that loaded a shard found it. */
struct found_module {
    struct tw_stored_module stored; /* has no path if it stands for code in none */
    bool has_binary, has_dwarf;
};

/* Beside the model and the loader's sums. All are arrays. */
struct shard_keys {
    char **functions, **locks;    /* what tells each from all others, in any shard */
    struct found_module *modules; /* by image */
};

static void pack_shard(struct tw_packer *packer, struct tw_loader *loader, struct shard_keys *keys)
{
    tw_pack_totals(packer, loader->model);
    TW_PACK_MAP(packer, loader->ranks_seen);
    TW_PACK_MAP(packer, loader->ranks_wrapped);
    TW_PACK_MAP(packer, loader->code_hits);
    TW_PACK_VALUE(packer, loader->ranks_expected);
    TW_PACK_VALUE(packer, loader->overhead_s);
    TW_PACK_VALUE(packer, loader->busy_s);
    TW_PACK_VALUE(packer, loader->hooks_s);
    TW_PACK_VALUE(packer, loader->service_s);
    TW_PACK_VALUE(packer, loader->in_runtime);
    TW_PACK_VALUE(packer, loader->at_hook_sites);
    tw_pack_texts(packer, &keys->functions);
    tw_pack_texts(packer, &keys->locks);
    TW_PACK_ARRAY(packer, keys->modules);
    TW_EACH (module, keys->modules) {
        tw_pack_text(packer, &module->stored.path);
        tw_pack_text(packer, &module->stored.copy);
    }
}

char *tw_pack_shard(struct tw_loader *loader)
{
    struct tw_packer packer = {0};
    struct shard_keys keys = {0};
    for (int i = 0; i < arrlen(loader->model->functions); i++)
        arrput(keys.functions, (char *)tw_function_identity(loader->naming, i));
    for (ptrdiff_t i = 0; i < shlen(loader->locks); i++)
        arrput(keys.locks, loader->locks[i].key);
    for (int i = 0; tw_image_at(loader->naming, i); i++) {
        const struct tw_open_module *open = tw_image_at(loader->naming, i)->module;
        arrput(keys.modules,
               open ? ((struct found_module){open->stored, open->binary != NULL, open->has_dwarf})
                    : (struct found_module){0});
    }
    pack_shard(&packer, loader, &keys);
    arrfree(keys.functions);
    arrfree(keys.locks);
    arrfree(keys.modules);
    return packer.out;
}

/* ---- The run ---- */

static void keep_first(char **text, char **more)
{
    if (*text)
        return;
    *text = *more;
    *more = NULL;
}

static void merge_run(struct tw_model *whole, struct tw_model *more)
{
    struct tw_run *run = &whole->run;
    run->complete &= more->run.complete;
    run->has_hooks_in_code |= more->run.has_hooks_in_code;
    run->sampled_s += more->run.sampled_s;
    run->samples += more->run.samples;
    run->lost_events += more->run.lost_events;
    run->timeline_bytes += more->run.timeline_bytes;
    run->threads += more->run.threads;
    if (more->run.requested_hz > 0)
        run->requested_hz = more->run.requested_hz;
    if (more->processes) {
        run->budget_percent = more->run.budget_percent;
        tw_note_vectors(run, more->run.vectors);
    }
    keep_first(&run->program, &more->run.program);
    keep_first(&run->slow_clock, &more->run.slow_clock);
    keep_first(&run->rate_limit, &more->run.rate_limit);
    TW_EACH (warning, more->run.warnings)
        tw_model_warn(whole, *warning);
    arrfree(more->run.warnings);
}

static void add_sampled(struct tw_sampled *sum, struct tw_sampled more)
{
    sum->seconds += more.seconds;
    sum->count += more.count;
}

static void add_flags(struct tw_index_by_pair **flags, const struct tw_index_by_pair *more)
{
    for (ptrdiff_t i = 0; i < hmlen(more); i++) {
        int either = hmget(*flags, more[i].key) | more[i].value;
        hmput(*flags, more[i].key, either);
    }
}

static void merge_sums(struct tw_loader *loader, const struct tw_loader *more)
{
    add_flags(&loader->ranks_seen, more->ranks_seen);
    add_flags(&loader->ranks_wrapped, more->ranks_wrapped);
    if (more->ranks_expected > loader->ranks_expected)
        loader->ranks_expected = more->ranks_expected;
    loader->overhead_s += more->overhead_s;
    loader->busy_s += more->busy_s;
    loader->hooks_s += more->hooks_s;
    loader->service_s += more->service_s;
    add_sampled(&loader->in_runtime, more->in_runtime);
    add_sampled(&loader->at_hook_sites, more->at_hook_sites);
}

/* ---- The call tree ---- */

static void add_times(struct tw_times *sum, const struct tw_times *more)
{
    sum->calls += more->calls;
    sum->self_s += more->self_s;
    sum->inclusive_s += more->inclusive_s;
    sum->sampled_s += more->sampled_s;
    sum->estimated_self_s += more->estimated_self_s;
    sum->estimated_inclusive_s += more->estimated_inclusive_s;
    sum->blocked_s += more->blocked_s;
    sum->no_cpu_s += more->no_cpu_s;
    sum->system_s += more->system_s;
    sum->fault_s += more->fault_s;
    sum->faults += more->faults;
}

static void merge_function(struct tw_function *function, const struct tw_function *more)
{
    add_times(&function->times, &more->times);
    function->timed |= more->timed;
    function->retired |= more->retired;
    function->filtered |= more->filtered;
    function->lacks_symbol |= more->lacks_symbol;
    function->longest_s = fmax(function->longest_s, more->longest_s);
    function->sampled_with_inlined_s += more->sampled_with_inlined_s;
    if (more->slowest_rank_s > function->slowest_rank_s) {
        function->slowest_rank_s = more->slowest_rank_s;
        function->slowest_rank = more->slowest_rank;
    }
}

static void merge_tree(struct tw_merge *merge, char **identities)
{
    struct tw_shard *shard = &merge->shard;
    const struct tw_model *more = merge->more;
    for (ptrdiff_t i = 0; i < arrlen(identities); i++)
        arrput(shard->functions,
               tw_adopt_function(merge->loader->naming, identities[i], &more->functions[i]));
    TW_EACH (index, shard->functions) {
        const struct tw_function *function = &more->functions[index - shard->functions];
        merge_function(&merge->whole->functions[*index], function);
        if (function->construct != TW_NONE)
            merge->whole->functions[*index].construct = shard->functions[function->construct];
    }
    TW_EACH (node, more->nodes) {
        int index = node == more->nodes
                        ? TW_ROOT
                        : tw_child_node(merge->loader, tw_in_whole(shard->nodes, node->parent),
                                        tw_in_whole(shard->functions, node->function));
        struct tw_node *sum = &merge->whole->nodes[index];
        add_times(&sum->times, &node->times);
        sum->folded_s += node->folded_s;
        sum->timed |= node->timed;
        arrput(shard->nodes, index);
    }
}

/* ---- Binaries ---- */

static bool finds_the_same(struct tw_loader *loader, const struct found_module *modules)
{
    bool is_same = true;
    TW_EACH (found, modules) {
        const struct tw_open_module *open =
            found->stored.path ? tw_open_module(loader->modules, &found->stored) : NULL;
        is_same &= !open || (found->has_binary == (open->binary != NULL) &&
                             found->has_dwarf == open->has_dwarf);
    }
    return is_same;
}

static void merge_code_hits(struct tw_merge *merge, const struct tw_code_hit *hits,
                            const struct found_module *modules)
{
    for (ptrdiff_t i = 0; i < hmlen(hits); i++) {
        struct tw_code_hit hit = hits[i];
        hit.key.image = tw_image_of(merge->loader->naming, &modules[hit.key.image].stored)->number;
        hit.function = merge->shard.functions[hit.function];
        if (hit.key.metric >= 0)
            hit.key.metric = merge->metrics[hit.key.metric];
        tw_add_code_hit(merge->loader, hit);
    }
}

bool tw_merge_shard(struct tw_loader *loader, const char *bytes, struct tw_shard *shard)
{
    struct tw_model *whole = loader->model, more = {0};
    struct tw_loader sums = {.model = &more};
    struct shard_keys keys = {0};
    pack_shard(&(struct tw_packer){.in = bytes}, &sums, &keys);
    bool is_usable = finds_the_same(loader, keys.modules);
    if (is_usable) {
        struct tw_merge merge = {loader, whole, &more,
                                 .shard = {.first_process = (int)arrlen(whole->processes),
                                           .first_thread = (int)arrlen(whole->threads)},
                                 .first_device = (int)arrlen(whole->devices.list)};
        merge_run(whole, &more);
        merge_sums(loader, &sums);
        merge_tree(&merge, keys.functions);
        tw_merge_tables(&merge, keys.locks);
        tw_merge_threads(&merge);
        merge_code_hits(&merge, sums.code_hits, keys.modules);
        arrfree(merge.locks);
        arrfree(merge.metrics);
        *shard = merge.shard;
    }
    TW_EACH (module, keys.modules) {
        free(module->stored.path);
        free(module->stored.copy);
    }
    arrfree(keys.modules);
    tw_free_texts(keys.functions);
    tw_free_texts(keys.locks);
    hmfree(sums.ranks_seen);
    hmfree(sums.ranks_wrapped);
    hmfree(sums.code_hits);
    tw_model_free(&more);
    return is_usable;
}
