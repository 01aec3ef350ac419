/* Adds up samples by address. Once all are in, decodes the functions that have them, and gives
 * each address's time to the loops around it. */
#include "profile/loops.h"

#include "profile/load/stacks.h"

enum {
    MOST_DECODED_BYTES = 1000 * 1000, /* of the functions with the most time */
    CALLEE_TIME = TW_CPU_TIME - 1     /* in place of a metric */
};

/* ---- Noting ---- */

void tw_add_code_hit(struct tw_loader *loader, struct tw_code_hit hit)
{
    hit.value += hmget(loader->code_hits, hit.key);
    hmputs(loader->code_hits, hit);
}

static void note(struct tw_loader *loader, struct tw_stack_frame frame, int metric, double amount)
{
    const struct tw_function *function = &loader->model->functions[frame.place.frames->function];
    if (!frame.module || function->kind != TW_KIND_FUNCTION || tw_is_in_libc(function) ||
        tw_is_in_openmp_runtime(frame) || strncmp(basename(frame.module->path), "libm.so", 7) == 0)
        return;
    struct tw_code_hit_key key = {tw_image_of(loader->naming, frame.module)->number,
                                  frame.address - frame.module->bias, metric};
    tw_add_code_hit(loader, (struct tw_code_hit){key, amount, frame.place.frames->function});
}

/* Time in a recursion counts once, at the innermost call. */
void tw_note_code_hits(struct tw_stacks *stacks, const struct tw_sample_row *sample, int metric,
                       double amount)
{
    TW_EACH (frame, stacks->stack) {
        struct tw_stack_frame at = *frame;
        bool is_own =
            frame == stacks->stack && at.module == tw_loader_module(stacks->loader, sample->module);
        bool counts = at.place.frames && (is_own || metric == TW_CPU_TIME);
        for (const struct tw_stack_frame *inner = stacks->stack; counts && inner < frame; inner++)
            counts =
                !inner->place.frames || inner->place.frames->function != at.place.frames->function;
        at.address = is_own ? sample->address : at.address;
        if (counts)
            note(stacks->loader, at, is_own ? metric : CALLEE_TIME, amount);
    }
}

/* ---- One function ---- */

struct hit_function {
    struct hit_function_key {
        const struct tw_image *image;
        uint64_t start;
    } key;
    uint64_t size;
    double time_s;
    struct tw_code_hit *hits; /* an array */
};

struct loop_loader {
    struct tw_loader *loader;
    struct tw_index_by_text *indices; /* of the model's loops */
    struct {
        const struct tw_image *key;
        struct tw_loop_sources value;
    } * sources;

    const struct hit_function *function; /* the one in hand */
    struct tw_function_loops found;
    int *in_model; /* by its loops: 1 + the model's index, or 0 */
};

static struct tw_loop_sources *sources_of(struct loop_loader *loops, const struct tw_image *image)
{
    if (hmgeti(loops->sources, image) < 0) {
        struct tw_loop_sources sources = {tw_code_reader_new(image->binary), image->debug_info,
                                          image->dwarf_bias, tw_zeroed(1, sizeof *sources.texts)};
        sources.texts->built_s = image->built_s;
        hmput(loops->sources, image, sources);
    }
    return &hmgetp(loops->sources, image)->value;
}

/* An OpenMP body's loops are its construct's. */
static int function_of(struct loop_loader *loops, int instance)
{
    int index = instance > 0 ? tw_name_inlined(loops->loader->naming, loops->function->key.image,
                                               &loops->found.origins.instances[instance].die)
                             : loops->function->hits->function;
    int construct = loops->loader->model->functions[index].construct;
    return construct == TW_NONE ? index : construct;
}

static struct tw_loop new_loop(struct loop_loader *loops, const struct tw_source_loop *source)
{
    const struct hit_function_key *key = &loops->function->key;
    const struct tw_statement *statement = &source->statement;
    struct tw_loop loop = {function_of(loops, statement->instance), .address = source->address,
                           .is_of_system = tw_binary_is_of_system(key->image->binary),
                           .compilation = loops->found.compilation};
    if (statement->file) {
        loop.file = tw_valid_copy(tw_name_file(loops->loader->naming, key->image,
                                               tw_debug_directory(&loops->found.origins.unit),
                                               statement->file));
        loop.line = statement->line;
        loop.address = 0;
    }
    return loop;
}

/* The copies of a loop in other functions and files add up to one. */
static struct tw_loop *model_loop(struct loop_loader *loops, int index)
{
    struct tw_loop **all = &loops->loader->model->loops;
    const struct tw_source_loop *source = &loops->found.loops[index];
    if (loops->in_model[index])
        return &(*all)[loops->in_model[index] - 1];
    struct tw_loop fresh = new_loop(loops, source);
    int known =
        tw_index_for(&loops->indices,
                     tw_format("%d %s:%d %llx", fresh.function, fresh.file ? fresh.file : "",
                               fresh.line, (long long)fresh.address),
                     arrlen(*all));
    if (known == arrlen(*all))
        arrput(*all, fresh);
    else
        free(fresh.file);
    struct tw_loop *loop = &(*all)[known];
    if (loop->file && source->statement.end_line > loop->end_line)
        loop->end_line = source->statement.end_line;
    loop->depth = source->depth > loop->depth ? source->depth : loop->depth;
    loop->has_hook |= source->has_hook;
    loops->in_model[index] = known + 1;
    return loop;
}

/* Of the instructions from `first` to `last` that are in the loop. Arithmetic counts by its lanes.
 */
static struct tw_instruction_mix mix_of(const struct tw_function_loops *found, int first, int last,
                                        int loop, double time_s)
{
    struct tw_instruction_mix mix = {.time_s = time_s};
    double count = 0, floating = 0, packed = 0, lanes = 0, packed_lanes = 0;
    double by_width[TW_VECTOR_WIDTHS] = {0};
    unsigned traits = 0;
    for (int i = first; i <= last; i++) {
        const struct tw_instruction *each = &found->graph.instructions[i];
        /* A call of libm counts when it has the sample. It may be on a path that is not taken. */
        if (found->loop_of[i] != loop || (each->traits & TW_IS_LIBM_CALL && first != last))
            continue;
        bool is_floating = each->traits & TW_IS_FLOATING, is_packed = each->traits & TW_IS_PACKED;
        count++;
        traits |= each->traits;
        floating += is_floating;
        packed += is_packed;
        lanes += is_floating ? each->lanes : 0;
        packed_lanes += is_floating && is_packed ? each->lanes : 0;
        /* A wide loop may load narrow pieces, so its arithmetic tells more. */
        for (int width = 0; width < TW_VECTOR_WIDTHS; width++)
            by_width[width] += each->bits != 64 << width ? 0 : is_floating ? 1 : 0.1;
    }
    double each_s = count > 0 ? time_s / count : 0;
    mix.floating_s = floating * each_s;
    mix.packed_floating_s = lanes > 0 ? mix.floating_s * packed_lanes / lanes : 0;
    mix.packed_s = packed * each_s;
    for (int width = 0; width < TW_VECTOR_WIDTHS; width++)
        mix.by_width_s[width] = by_width[width] * each_s;
    mix.division_s = traits & TW_IS_DIVISION ? time_s : 0;
    mix.gather_s = traits & TW_IS_GATHER ? time_s : 0;
    mix.baseline_s = traits & TW_IS_BASELINE ? time_s : 0;
    mix.libm_s = traits & TW_IS_LIBM_CALL ? time_s : 0;
    return mix;
}

static void add_mix(struct tw_instruction_mix *sum, const struct tw_instruction_mix *part)
{
    sum->time_s += part->time_s;
    sum->floating_s += part->floating_s;
    sum->packed_floating_s += part->packed_floating_s;
    sum->packed_s += part->packed_s;
    for (int width = 0; width < TW_VECTOR_WIDTHS; width++)
        sum->by_width_s[width] += part->by_width_s[width];
    sum->division_s += part->division_s;
    sum->gather_s += part->gather_s;
    sum->baseline_s += part->baseline_s;
    sum->libm_s += part->libm_s;
}

static struct tw_instruction_mix mix_at(const struct tw_function_loops *found, int at,
                                        const struct tw_code_hit *hit)
{
    const struct tw_flow_node *nodes = found->graph.nodes;
    if (hit->key.metric == CALLEE_TIME && found->graph.instructions[at].traits & TW_IS_FLOATING)
        return mix_of(found, at, at, found->loop_of[at], hit->value);
    if (hit->key.metric != TW_CPU_TIME)
        return (struct tw_instruction_mix){0};
    int last = at;
    while (last + 1 < arrlen(nodes) && nodes[last + 1].block == nodes[at].block)
        last++;
    return mix_of(found, nodes[at].block, last, found->loop_of[at], hit->value);
}

static void add_hit(struct loop_loader *loops, const struct tw_code_hit *hit)
{
    const struct tw_function_loops *found = &loops->found;
    int at = found->loop_of ? tw_instruction_at(&found->graph, hit->key.address) : -1;
    if (at < 0 || found->loop_of[at] < 0)
        return;
    struct tw_instruction_mix mix = mix_at(found, at, hit);
    double own_s = hit->key.metric == TW_CPU_TIME ? hit->value : 0;
    struct tw_loop *innermost = model_loop(loops, found->loop_of[at]);
    innermost->self_s += own_s;
    innermost->calls_s += hit->key.metric == CALLEE_TIME ? hit->value - mix.time_s : 0;
    add_mix(&innermost->own, &mix);
    int *seen = NULL; /* a function may be inlined into its own loop */
    for (int index = found->loop_of[at]; index >= 0; index = found->loops[index].parent) {
        struct tw_loop *loop = model_loop(loops, index);
        bool is_new = true;
        TW_EACH (earlier, seen)
            is_new &= *earlier != loops->in_model[index];
        arrput(seen, loops->in_model[index]);
        while (arrlen(loop->events) <= hit->key.metric)
            arrput(loop->events, 0);
        if (is_new && hit->key.metric >= 0) {
            loop->events[hit->key.metric] += hit->value;
        } else if (is_new) {
            loop->sampled_s += own_s;
            loop->total_s += hit->value;
            add_mix(&loop->all, &mix);
        }
    }
    arrfree(seen);
}

static void load_function(struct loop_loader *loops, const struct hit_function *function)
{
    const struct tw_image *image = function->key.image;
    loops->function = function;
    loops->found = tw_find_function_loops(sources_of(loops, image),
                                          (struct tw_extent){function->key.start, function->size});
    loops->in_model = tw_zeroed(arrlenu(loops->found.loops) + 1, sizeof *loops->in_model);
    double own_s = 0;
    TW_EACH (hit, function->hits) {
        add_hit(loops, hit);
        own_s += hit->key.metric == TW_CPU_TIME ? hit->value : 0;
    }
    if (loops->found.compilation.is_unoptimised && !tw_binary_is_of_system(image->binary)) {
        int index = function_of(loops, 0);
        loops->loader->model->functions[index].unoptimised_s += own_s;
    }
    free(loops->in_model);
    tw_function_loops_free(&loops->found);
}

/* ---- All functions ---- */

static int by_function_hits(const void *a, const void *b)
{
    const struct hit_function *left = a, *right = b;
    int order = TW_ORDER(right->time_s, left->time_s);
    return order ? order : TW_ORDER(left->key.start, right->key.start);
}

static void add_to_function(struct hit_function **map, const struct tw_image *image,
                            struct tw_extent extent, const struct tw_code_hit *hit)
{
    struct hit_function_key key = {image, extent.start};
    if (hmgeti(*map, key) < 0)
        hmputs(*map, ((struct hit_function){key, .size = extent.size}));
    struct hit_function *function = hmgetp(*map, key);
    function->time_s += hit->key.metric < 0 ? hit->value : 0;
    arrput(function->hits, *hit);
}

/* Turns the hash map into an array, with the most time first. */
static struct hit_function *in_order(struct hit_function *map)
{
    struct hit_function *functions = TW_COPY(map, hmlenu(map));
    hmfree(map);
    TW_SORT(functions, by_function_hits);
    return functions;
}

/* An array of the functions to decode. A cold part's hits go to its function. */
static struct hit_function *group_hits(struct loop_loader *loops)
{
    struct hit_function *pieces = NULL, *functions = NULL;
    for (ptrdiff_t i = 0; i < hmlen(loops->loader->code_hits); i++) {
        const struct tw_code_hit *hit = &loops->loader->code_hits[i];
        const struct tw_image *image = tw_image_at(loops->loader->naming, (int)hit->key.image);
        struct tw_extent extent = image->binary ? tw_binary_extent(image->binary, hit->key.address)
                                                : (struct tw_extent){0};
        if (extent.size)
            add_to_function(&pieces, image, extent, hit);
    }
    pieces = in_order(pieces);
    uint64_t bytes = 0;
    TW_EACH (piece, pieces) {
        struct tw_extent extent = {piece->key.start, piece->size};
        for (ptrdiff_t i = 0; bytes < MOST_DECODED_BYTES && i < arrlen(piece->hits); i++)
            add_to_function(&functions, piece->key.image,
                            tw_owner_of(sources_of(loops, piece->key.image)->code, extent),
                            &piece->hits[i]);
        bytes += piece->size;
        arrfree(piece->hits);
    }
    arrfree(pieces);
    return in_order(functions);
}

static int by_loop_time(const void *a, const void *b)
{
    const struct tw_loop *left = a, *right = b;
    int order = TW_ORDER(right->sampled_s, left->sampled_s);
    order = order ? order : TW_ORDER(right->total_s, left->total_s);
    return order ? order : TW_ORDER(left->line, right->line);
}

void tw_load_loops(struct tw_loader *loader)
{
    struct loop_loader loops = {.loader = loader};
    sh_new_arena(loops.indices);
    struct hit_function *functions = group_hits(&loops);
    TW_EACH (function, functions) {
        load_function(&loops, function);
        arrfree(function->hits);
    }
    arrfree(functions);
    TW_SORT(loader->model->loops, by_loop_time);
    for (ptrdiff_t i = 0; i < hmlen(loops.sources); i++) {
        tw_code_reader_free(loops.sources[i].value.code);
        tw_source_cache_free(loops.sources[i].value.texts);
        free(loops.sources[i].value.texts);
    }
    hmfree(loops.sources);
    shfree(loops.indices);
}
