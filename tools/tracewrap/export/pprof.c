/* pprof's profile: a sample for each call path, compressed with gzip as the format asks. */
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "export/export.h"
#include "export/protobuf.h"
#include "pprof.pb-c.h"
#include "profile/metrics.h"

struct pprof {
    const struct tw_model *model;
    gzFile file;
    uint8_t *bytes;
    struct string {
        char *key;
    } * strings, *modules; /* hash maps, in the order of the file */
};

static void put(struct pprof *pprof, const Tw__Pprof__Profile *part)
{
    tw_pack(&part->base, &pprof->bytes);
    gzfwrite(pprof->bytes, 1, arrlenu(pprof->bytes), pprof->file);
}

static int64_t string(struct pprof *pprof, const char *text)
{
    char *key = (char *)(text ? text : "");
    if (shgeti(pprof->strings, key) < 0) {
        Tw__Pprof__Profile part = TW__PPROF__PROFILE__INIT;
        part.n_strings = 1;
        part.strings = &key;
        put(pprof, &part);
        shputs(pprof->strings, (struct string){key});
    }
    return shgeti(pprof->strings, key);
}

/* The first is taken for the program. pprof looks for none of them, since all have their names. */
static uint64_t mapping_of(struct pprof *pprof, const char *module)
{
    char *key = (char *)(module ? module : "");
    if (shgeti(pprof->modules, key) < 0) {
        Tw__Pprof__Profile part = TW__PPROF__PROFILE__INIT;
        Tw__Pprof__Mapping mapping = TW__PPROF__MAPPING__INIT, *mappings = &mapping;
        mapping.id = shlenu(pprof->modules) + 1;
        mapping.file = string(pprof, key);
        part.n_mappings = 1;
        part.mappings = &mappings;
        put(pprof, &part);
        shputs(pprof->modules, (struct string){key});
    }
    return (uint64_t)shgeti(pprof->modules, key) + 1;
}

static void put_sample_type(struct pprof *pprof, const char *name, const char *unit)
{
    Tw__Pprof__Profile part = TW__PPROF__PROFILE__INIT;
    Tw__Pprof__ValueType type = TW__PPROF__VALUE_TYPE__INIT, *types = &type;
    type.type = string(pprof, name);
    type.unit = string(pprof, unit);
    part.n_sample_types = 1;
    part.sample_types = &types;
    put(pprof, &part);
}

static void put_run(struct pprof *pprof)
{
    const struct tw_model *model = pprof->model;
    Tw__Pprof__Profile part = TW__PPROF__PROFILE__INIT;
    TW_SET(part, time_ns, tw_start_unix_ns(model));
    TW_SET(part, duration_ns, tw_nanoseconds(model->run.wall_s));
    TW_SET(part, default_sample_type, string(pprof, "time"));
    TW_EACH (warning, model->run.warnings)
        arrput(part.comments, string(pprof, *warning));
    part.n_comments = arrlenu(part.comments);
    put(pprof, &part);
    arrfree(part.comments);
}

/* With no system name, pprof leaves a C++ name its parameters, and overloads stay apart. */
static void put_function(struct pprof *pprof, int index)
{
    const struct tw_function *ours = &pprof->model->functions[index];
    Tw__Pprof__Profile part = TW__PPROF__PROFILE__INIT;
    Tw__Pprof__Function function = TW__PPROF__FUNCTION__INIT, *functions = &function;
    Tw__Pprof__Location location = TW__PPROF__LOCATION__INIT, *locations = &location;
    Tw__Pprof__Line line = TW__PPROF__LINE__INIT, *lines = &line;
    function.id = location.id = line.function = (uint64_t)index + 1;
    function.name = string(pprof, ours->name);
    function.file = string(pprof, ours->file);
    function.line = line.line = ours->file ? ours->line : 0;
    location.mapping = mapping_of(pprof, ours->module);
    location.n_lines = part.n_functions = part.n_locations = 1;
    location.lines = &lines;
    part.functions = &functions;
    part.locations = &locations;
    put(pprof, &part);
}

/* A call of `function` from the path `caller`. `node` has its metrics, or is TW_NONE. */
static void put_sample(struct pprof *pprof, int function, int caller, int node,
                       const struct tw_times *times)
{
    const struct tw_node *nodes = pprof->model->nodes;
    Tw__Pprof__Profile part = TW__PPROF__PROFILE__INIT;
    Tw__Pprof__Sample sample = TW__PPROF__SAMPLE__INIT, *samples = &sample;
    arrput(sample.values, (int64_t)(times->calls & INT64_MAX));
    arrput(sample.values, tw_nanoseconds(times->sampled_s));
    arrput(sample.values, tw_nanoseconds(times->self_s));
    TW_EACH (metric, pprof->model->metrics) {
        double amount = node == TW_NONE ? 0 : metric->nodes[node].self;
        arrput(sample.values, metric->is_time ? tw_nanoseconds(amount) : llround(amount));
    }
    arrput(sample.values, tw_nanoseconds(times->estimated_self_s));
    arrput(sample.locations, (uint64_t)function + 1);
    for (; caller != TW_ROOT; caller = nodes[caller].parent)
        arrput(sample.locations, (uint64_t)nodes[caller].function + 1);
    sample.n_locations = arrlenu(sample.locations);
    sample.n_values = arrlenu(sample.values);
    part.n_samples = 1;
    part.samples = &samples;
    put(pprof, &part);
    arrfree(sample.locations);
    arrfree(sample.values);
}

/* Samples that hit tracewrap itself are on no path. */
static void put_samples(struct pprof *pprof)
{
    const struct tw_model *model = pprof->model;
    for (int i = TW_ROOT + 1; i < arrlen(model->nodes); i++)
        put_sample(pprof, model->nodes[i].function, model->nodes[i].parent, i,
                   &model->nodes[i].times);
    TW_EACH (function, model->functions)
        if (function->kind == TW_KIND_OVERHEAD)
            put_sample(pprof, (int)(function - model->functions), TW_ROOT, TW_NONE,
                       &function->times);
}

void tw_export_pprof(const struct tw_export *export)
{
    const struct tw_model *model = export->model;
    struct pprof pprof = {.model = model, .file = gzdopen(dup(fileno(export->out)), "wb")};
    if (!pprof.file)
        tw_die("cannot write %s: %s", export->destination, strerror(errno));
    string(&pprof, "");
    mapping_of(&pprof, model->run.program);
    put_sample_type(&pprof, "calls", "count");
    put_sample_type(&pprof, "cpu", "nanoseconds");
    put_sample_type(&pprof, "measured", "nanoseconds");
    TW_EACH (metric, model->metrics)
        put_sample_type(&pprof, metric->name, metric->is_time ? "nanoseconds" : "count");
    put_sample_type(&pprof, "time", "nanoseconds");
    put_run(&pprof);
    for (int i = 0; i < arrlen(model->functions); i++)
        put_function(&pprof, i);
    put_samples(&pprof);
    if (gzflush(pprof.file, Z_FINISH) != Z_OK || gzclose(pprof.file) != Z_OK)
        tw_die("cannot write %s: %s", export->destination, strerror(errno));
    arrfree(pprof.bytes);
    shfree(pprof.strings);
    shfree(pprof.modules);
}
