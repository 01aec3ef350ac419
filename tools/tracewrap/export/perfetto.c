/* Perfetto's own format: track events on one sequence, with each name given once. Perfetto sorts by
 * time, and keeps the file's order where times are equal. */
#include "export/protobuf.h"
#include "export/range.h"
#include "export/viewer_ids.h"
#include "perfetto.pb-c.h"

enum table {
    CATEGORIES,
    EVENT_NAMES,
    ANNOTATION_NAMES,
    TABLES
};

enum {
    MOST_ANNOTATIONS = 4
};

struct number {
    char *key;
    uint64_t value;
};

struct annotation {
    const char *name;
    int64_t value;
};

struct perfetto {
    const struct tw_model *model;
    FILE *out;
    uint8_t *bytes;
    bool begun;
    uint64_t launch;                 /* the flow that ends at the next slice to begin, or 0 */
    struct number *interned[TABLES]; /* hash maps */
    struct function_ids {
        uint64_t name, category;
    } * functions; /* 0 until it is called */
    struct counter {
        uint64_t key; /* its process and its label */
    } * counters;
};

static uint64_t thread_track(int thread)
{
    return 3 * (uint64_t)thread + 1;
}

static uint64_t process_track(int process)
{
    return 3 * (uint64_t)process + 2;
}

static uint64_t counter_track(ptrdiff_t counter)
{
    return 3 * (uint64_t)counter + 3;
}

static void put_packet(struct perfetto *perfetto, Tw__Perfetto__Packet *packet)
{
    Tw__Perfetto__Trace trace = TW__PERFETTO__TRACE__INIT;
    packet->sequence = 1;
    packet->flags = perfetto->begun ? TW__PERFETTO__PACKET__FLAGS__NEEDS_STATE
                                    : TW__PERFETTO__PACKET__FLAGS__STATE_CLEARED;
    perfetto->begun = true;
    trace.n_packet = 1;
    trace.packet = &packet;
    tw_pack(&trace.base, &perfetto->bytes);
    fwrite(perfetto->bytes, 1, arrlenu(perfetto->bytes), perfetto->out);
}

static void put_track(struct perfetto *perfetto, Tw__Perfetto__Track *track)
{
    Tw__Perfetto__Packet packet = TW__PERFETTO__PACKET__INIT;
    packet.track = track;
    put_packet(perfetto, &packet);
}

static void put_interned(struct perfetto *perfetto, Tw__Perfetto__Interned *interned)
{
    Tw__Perfetto__Packet packet = TW__PERFETTO__PACKET__INIT;
    packet.interned = interned;
    put_packet(perfetto, &packet);
}

static void put_event(struct perfetto *perfetto, Tw__Perfetto__Event *event, int64_t at_ns)
{
    Tw__Perfetto__Packet packet = TW__PERFETTO__PACKET__INIT;
    TW_SET(packet, timestamp, (uint64_t)at_ns);
    packet.event = event;
    put_packet(perfetto, &packet);
}

static uint64_t intern(struct perfetto *perfetto, enum table table, const char *text)
{
    Tw__Perfetto__Name name = TW__PERFETTO__NAME__INIT, *names = &name;
    name.iid = shget(perfetto->interned[table], text);
    if (name.iid)
        return name.iid;
    name.iid = shlenu(perfetto->interned[table]) + 1;
    name.name = (char *)text;
    shput(perfetto->interned[table], text, name.iid);

    Tw__Perfetto__Interned interned = TW__PERFETTO__INTERNED__INIT;
    interned.categories = interned.event_names = interned.annotation_names = &names;
    interned.n_categories = table == CATEGORIES;
    interned.n_event_names = table == EVENT_NAMES;
    interned.n_annotation_names = table == ANNOTATION_NAMES;
    put_interned(perfetto, &interned);
    return name.iid;
}

static Tw__Perfetto__Event event_on(uint64_t track, Tw__Perfetto__Event__Type type)
{
    Tw__Perfetto__Event event = TW__PERFETTO__EVENT__INIT;
    event.track_uuid = track;
    event.type = type;
    return event;
}

/* `annotations` ends with a NULL name. */
static void put_named(struct perfetto *perfetto, Tw__Perfetto__Event event, int64_t at_ns,
                      const char *name, const char *category, const struct annotation *annotations)
{
    Tw__Perfetto__Annotation made[MOST_ANNOTATIONS], *list[MOST_ANNOTATIONS];
    uint64_t category_iid = intern(perfetto, CATEGORIES, category);
    for (size_t i = 0; annotations[i].name; i++) {
        tw__perfetto__annotation__init(list[i] = &made[i]);
        made[i].name_iid = intern(perfetto, ANNOTATION_NAMES, annotations[i].name);
        made[i].value = annotations[i].value;
        event.n_annotations++;
    }
    TW_SET(event, name_iid, intern(perfetto, EVENT_NAMES, name));
    event.annotations = list;
    event.n_category_iids = 1;
    event.category_iids = &category_iid;
    put_event(perfetto, &event, at_ns);
}

/* ---- Calls ---- */

static void introduce_function(struct perfetto *perfetto, int index)
{
    const struct tw_function *function = &perfetto->model->functions[index];
    perfetto->functions[index].name = intern(perfetto, EVENT_NAMES, function->name);
    perfetto->functions[index].category =
        intern(perfetto, CATEGORIES, tw_kind_name(function->kind));
    if (!function->file)
        return;
    Tw__Perfetto__Interned interned = TW__PERFETTO__INTERNED__INIT;
    Tw__Perfetto__Source source = TW__PERFETTO__SOURCE__INIT, *sources = &source;
    source.iid = (uint64_t)index + 1;
    source.file = function->file;
    source.function = function->name;
    source.line = (uint32_t)function->line;
    interned.n_sources = 1;
    interned.sources = &sources;
    put_interned(perfetto, &interned);
}

static void on_begin(void *context, int thread, int node, int64_t at_ns)
{
    struct perfetto *perfetto = context;
    int index = perfetto->model->nodes[node].function;
    Tw__Perfetto__Event event = event_on(thread_track(thread), TW__PERFETTO__EVENT__TYPE__BEGIN);
    if (!perfetto->functions[index].name)
        introduce_function(perfetto, index);
    TW_SET(event, name_iid, perfetto->functions[index].name);
    if (perfetto->model->functions[index].file)
        TW_SET(event, source_iid, (uint64_t)index + 1);
    event.n_category_iids = 1;
    event.category_iids = &perfetto->functions[index].category;
    event.n_terminating_flow_ids = perfetto->launch != 0;
    event.terminating_flow_ids = &perfetto->launch;
    put_event(perfetto, &event, at_ns);
    perfetto->launch = 0;
}

static void on_end(void *context, const struct tw_slice *call)
{
    Tw__Perfetto__Event event =
        event_on(thread_track(call->thread), TW__PERFETTO__EVENT__TYPE__END);
    put_event(context, &event, call->end_ns);
}

static void on_wait(void *context, const struct tw_slice *span, enum tw_wait_kind kind,
                    int by_thread)
{
    struct perfetto *perfetto = context;
    int rank = tw_rank_of_thread(perfetto->model, by_thread);
    char name[32];
    snprintf(name, sizeof name, "[%s]", tw_wait_kind_name(kind));
    put_named(perfetto, event_on(thread_track(span->thread), TW__PERFETTO__EVENT__TYPE__BEGIN),
              span->begin_ns, name, "waiting",
              (struct annotation[]){{"for_thread", perfetto->model->threads[by_thread].number},
                                    {rank < 0 ? NULL : "for_rank", rank},
                                    {0}});
    on_end(context, span);
}

static void on_gap(void *context, const struct tw_slice *span)
{
    put_named(context, event_on(thread_track(span->thread), TW__PERFETTO__EVENT__TYPE__INSTANT),
              span->begin_ns, "[gap]", "gap",
              (struct annotation[]){{"length_ns", span->end_ns - span->begin_ns}, {0}});
}

/* ---- Marks, counters, messages and launches ---- */

static uint64_t track_of_counter(struct perfetto *perfetto, int process,
                                 const struct tw_value_label *label)
{
    uint64_t key = (uint64_t)process << 32 | label->key;
    ptrdiff_t index = hmgeti(perfetto->counters, key);
    if (index >= 0)
        return counter_track(index);
    Tw__Perfetto__Track track = TW__PERFETTO__TRACK__INIT;
    Tw__Perfetto__Track__Counter counter = TW__PERFETTO__TRACK__COUNTER__INIT;
    track.uuid = counter_track(hmlen(perfetto->counters));
    track.name = label->name;
    track.counter = &counter;
    TW_SET(track, parent_uuid, process_track(process));
    put_track(perfetto, &track);
    hmputs(perfetto->counters, (struct counter){key});
    return track.uuid;
}

static void on_value(void *context, int thread, const struct tw_value_label *label, double value,
                     int64_t at_ns)
{
    struct perfetto *perfetto = context;
    if (!label->is_counter) {
        put_named(perfetto, event_on(thread_track(thread), TW__PERFETTO__EVENT__TYPE__INSTANT),
                  at_ns, label->name, "mark", &(struct annotation){0});
    } else if (isfinite(value)) {
        uint64_t track =
            track_of_counter(perfetto, perfetto->model->threads[thread].process, label);
        Tw__Perfetto__Event event = event_on(track, TW__PERFETTO__EVENT__TYPE__COUNTER);
        TW_SET(event, counter_value, value);
        put_event(perfetto, &event, at_ns);
    }
}

static void on_message(void *context, const struct tw_range_message *message)
{
    uint64_t flow = message->number;
    for (int receives = 0; receives <= 1; receives++) {
        const struct tw_message_end *own = receives ? &message->to : &message->from;
        const struct tw_message_end *other = receives ? &message->from : &message->to;
        Tw__Perfetto__Event event =
            event_on(thread_track(own->thread), TW__PERFETTO__EVENT__TYPE__INSTANT);
        event.flow_ids = event.terminating_flow_ids = &flow;
        event.n_flow_ids = other->shown && !receives;
        event.n_terminating_flow_ids = other->shown && receives;
        if (own->shown)
            put_named(context, event, own->at_ns, receives ? "[receive]" : "[send]", "message",
                      (struct annotation[]){{"peer", other->rank},
                                            {"bytes", (int64_t)message->bytes},
                                            {"tag", message->tag},
                                            {"communicator", message->communicator},
                                            {0}});
    }
}

static void on_launch(void *context, const struct tw_range_launch *launch)
{
    struct perfetto *perfetto = context;
    Tw__Perfetto__Event event =
        event_on(thread_track(launch->from.thread), TW__PERFETTO__EVENT__TYPE__INSTANT);
    if (!launch->from.shown)
        return;
    perfetto->launch = launch->number;
    event.n_flow_ids = 1;
    event.flow_ids = &perfetto->launch;
    put_named(perfetto, event, launch->from.at_ns, "[launch]", "launch",
              (struct annotation[]){{launch->bytes ? "bytes" : NULL, (int64_t)launch->bytes}, {0}});
}

/* ---- The whole ---- */

static void put_tracks(struct perfetto *perfetto, const struct tw_export *export)
{
    struct tw_viewer_ids ids = tw_viewer_ids_of(export->model);
    for (int i = 0; i < arrlen(ids.processes); i++) {
        Tw__Perfetto__Track track = TW__PERFETTO__TRACK__INIT;
        Tw__Perfetto__Track__Process process = TW__PERFETTO__TRACK__PROCESS__INIT;
        process.pid = ids.processes[i].id;
        process.name = ids.processes[i].name;
        track.uuid = process_track(i);
        track.process = &process;
        if (tw_shows_process(export, i))
            put_track(perfetto, &track);
    }
    for (int i = 0; i < arrlen(ids.threads) && ids.processes; i++) {
        Tw__Perfetto__Track track = TW__PERFETTO__TRACK__INIT;
        Tw__Perfetto__Track__Thread thread = TW__PERFETTO__TRACK__THREAD__INIT;
        thread.pid = ids.processes[export->model->threads[i].process].id;
        thread.tid = ids.threads[i].id;
        thread.name = ids.threads[i].name;
        track.uuid = thread_track(i);
        track.thread = &thread;
        if (tw_shows_thread(export, i))
            put_track(perfetto, &track);
    }
    tw_viewer_ids_free(&ids);
}

void tw_export_perfetto(const struct tw_export *export)
{
    struct perfetto perfetto = {
        .model = export->model,
        .out = export->out,
        .functions = tw_zeroed(arrlenu(export->model->functions), sizeof *perfetto.functions)};
    for (int table = 0; table < TABLES; table++)
        sh_new_arena(perfetto.interned[table]);
    put_tracks(&perfetto, export);
    tw_replay_range(export, &(struct tw_range_writer){.context = &perfetto,
                                                      .begin = on_begin,
                                                      .end = on_end,
                                                      .wait = on_wait,
                                                      .gap = on_gap,
                                                      .value = on_value,
                                                      .message = on_message,
                                                      .launch = on_launch});
    for (int table = 0; table < TABLES; table++)
        shfree(perfetto.interned[table]);
    hmfree(perfetto.counters);
    arrfree(perfetto.bytes);
    free(perfetto.functions);
}
