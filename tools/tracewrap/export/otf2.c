/* The events of an OTF2 archive. The library takes megabytes and a descriptor for each location
 * that is open, so they are written one after another. */
#include "common/version.h"
#include "export/ordered.h"
#include "export/otf2_definitions.h"
#include "export/progress.h"

/* Keeps their ids apart from those of collectives. */
static const uint64_t receive_requests = 1ULL << 62;

struct location {
    struct tw_otf2 *otf2;
    const struct tw_otf2_call *calls; /* by function */
    OTF2_EvtWriter *writer;
    int rank;
};

/* ---- What the library asks of its user ---- */

/* Some failures, such as that of a file's last write, are told only here. */
static OTF2_ErrorCode on_error(void *otf2, const char *file, uint64_t line, const char *function,
                               OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (code != OTF2_WARNING && code != OTF2_DEPRECATED)
        tw_otf2_check(otf2, code);
    return code;
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)context, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes the library write the first, where it would gather 128 MB. */
static void *give_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                        uint64_t size)
{
    (void)context, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = tw_resize(NULL, size));
}

static void free_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                       bool final)
{
    (void)context, (void)type, (void)location, (void) final;
    free(*chunk);
    *chunk = NULL;
}

/* ---- Events ---- */

/* Notes the rank as a member. Returns its place, or OTF2_UNDEFINED_UINT32 if it has none. */
static uint32_t add_member(struct tw_otf2 *otf2, uint32_t communicator, int rank)
{
    if (hmgeti(otf2->communicators, communicator) < 0)
        hmputs(otf2->communicators, (struct tw_otf2_communicator){.key = communicator});
    struct tw_otf2_communicator *known = hmgetp(otf2->communicators, communicator);
    ptrdiff_t place = hmgeti(otf2->ranks, rank);
    if (place < 0)
        return OTF2_UNDEFINED_UINT32;
    hmputs(known->members, (struct tw_otf2_member){(uint64_t)place});
    return (uint32_t)place;
}

static void note_unshown_member(void *otf2, uint32_t communicator, int rank)
{
    add_member(otf2, communicator, rank);
}

static OTF2_ErrorCode put_mpi(const struct location *location, const struct tw_step *step)
{
    struct tw_otf2 *otf2 = location->otf2;
    OTF2_EvtWriter *writer = location->writer;
    OTF2_TimeStamp at = (OTF2_TimeStamp)step->at_ns;
    bool is_message = step->kind == TW_STEP_SEND || step->kind == TW_STEP_RECEIVE ||
                      step->kind == TW_STEP_RECEIVE_REQUEST;
    struct tw_otf2_call call = {0};
    if (step->node > TW_ROOT)
        call = location->calls[otf2->export->model->nodes[step->node].function];
    if (location->rank < 0 || (!is_message && !call.is_collective))
        return OTF2_SUCCESS;
    add_member(otf2, step->communicator, location->rank);
    uint32_t peer = add_member(otf2, step->communicator, step->peer);
    OTF2_CommRef group = (OTF2_CommRef)hmgeti(otf2->communicators, step->communicator);
    if (step->kind == TW_STEP_RECEIVE_REQUEST)
        return OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, at, step->request | receive_requests);
    if (is_message && step->request)
        return OTF2_EvtWriter_MpiIrecv(writer, NULL, at, peer, group, (uint32_t)step->tag,
                                       step->bytes, step->request | receive_requests);
    if (is_message)
        return (step->kind == TW_STEP_SEND ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(
            writer, NULL, at, peer, group, (uint32_t)step->tag, step->bytes);
    if (step->kind == TW_STEP_COLLECTIVE_BEGIN)
        return call.blocks
                   ? OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, at)
                   : OTF2_EvtWriter_NonBlockingCollectiveRequest(writer, NULL, at, step->bytes);
    return call.blocks ? OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, at, call.operation, group,
                                                         peer, 0, 0)
                       : OTF2_EvtWriter_NonBlockingCollectiveComplete(
                             writer, NULL, at, call.operation, group, peer, 0, 0, step->bytes);
}

static OTF2_ErrorCode put_value(const struct location *location, const struct tw_step *step)
{
    struct tw_otf2 *otf2 = location->otf2;
    OTF2_TimeStamp at = (OTF2_TimeStamp)step->at_ns;
    if (!step->label->is_counter)
        return OTF2_EvtWriter_ParameterString(location->writer, NULL, at, TW_OTF2_MARK_PARAMETER,
                                              tw_otf2_place(&otf2->strings, step->label->name));
    return OTF2_EvtWriter_Metric(
        location->writer, NULL, at, tw_otf2_place(&otf2->metrics, step->label->name), 1,
        &(OTF2_Type){OTF2_TYPE_DOUBLE}, &(OTF2_MetricValue){.floating_point = step->value});
}

/* OTF2 has no event that joins a launch to its command, so both get one number as a parameter. */
static void put_launch(const struct location *location, const struct tw_step *step)
{
    OTF2_TimeStamp at = (OTF2_TimeStamp)step->at_ns;
    tw_otf2_check(location->otf2,
                  OTF2_EvtWriter_ParameterUnsignedInt(location->writer, NULL, at,
                                                      TW_OTF2_LAUNCH_PARAMETER, step->request));
    if (step->bytes)
        tw_otf2_check(location->otf2,
                      OTF2_EvtWriter_ParameterUnsignedInt(location->writer, NULL, at,
                                                          TW_OTF2_BYTES_PARAMETER, step->bytes));
}

static void put_step(void *context, const struct tw_step *step)
{
    const struct location *location = context;
    struct tw_otf2 *otf2 = location->otf2;
    otf2->first_ns = step->at_ns < otf2->first_ns ? step->at_ns : otf2->first_ns;
    otf2->last_ns = step->at_ns > otf2->last_ns ? step->at_ns : otf2->last_ns;
    if (step->kind == TW_STEP_ENTER || step->kind == TW_STEP_LEAVE)
        tw_otf2_check(otf2,
                      (step->kind == TW_STEP_ENTER ? OTF2_EvtWriter_Enter : OTF2_EvtWriter_Leave)(
                          location->writer, NULL, (OTF2_TimeStamp)step->at_ns,
                          (OTF2_RegionRef)otf2->export->model->nodes[step->node].function));
    else if (step->kind == TW_STEP_GAP_BEGIN || step->kind == TW_STEP_GAP_END)
        tw_otf2_check(
            otf2, OTF2_EvtWriter_MeasurementOnOff(
                      location->writer, NULL, (OTF2_TimeStamp)step->at_ns,
                      step->kind == TW_STEP_GAP_END ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF));
    else if (step->kind == TW_STEP_LAUNCH)
        put_launch(location, step);
    else
        tw_otf2_check(otf2, (step->kind == TW_STEP_VALUE ? put_value : put_mpi)(location, step));
}

/* Ranks that are not shown are there too, with no events, as the other ends of messages. */
static void put_locations(struct tw_otf2 *otf2)
{
    const struct tw_model *model = otf2->export->model;
    struct tw_otf2_call *calls = NULL;
    TW_EACH (function, model->functions)
        arrput(calls, tw_otf2_call_of(function));
    tw_progress_stage("Sorting events");
    struct tw_ordered *ordered = tw_ordered_new(otf2->export, note_unshown_member, otf2);
    tw_progress_stage("Writing");
    tw_otf2_check(otf2, OTF2_Archive_OpenEvtFiles(otf2->archive));
    tw_otf2_check(otf2, OTF2_Archive_OpenDefFiles(otf2->archive));
    for (int thread = 0; thread < arrlen(model->threads); thread++) {
        struct location location = {otf2, calls, OTF2_Archive_GetEvtWriter(otf2->archive, thread),
                                    tw_rank_of_thread(model, thread)};
        tw_progress((double)thread / (double)arrlen(model->threads));
        tw_ordered_walk(ordered, thread, put_step, &location);
        tw_otf2_check(
            otf2, OTF2_EvtWriter_GetNumberOfEvents(location.writer, &otf2->event_counts[thread]));
        tw_otf2_check(otf2, OTF2_Archive_CloseEvtWriter(otf2->archive, location.writer));
        tw_otf2_check(otf2, OTF2_Archive_CloseDefWriter(
                                otf2->archive, OTF2_Archive_GetDefWriter(otf2->archive, thread)));
    }
    tw_otf2_check(otf2, OTF2_Archive_CloseDefFiles(otf2->archive));
    tw_otf2_check(otf2, OTF2_Archive_CloseEvtFiles(otf2->archive));
    tw_ordered_free(ordered);
    arrfree(calls);
}

/* ---- The whole ---- */

static int by_rank(const void *a, const void *b)
{
    const struct tw_otf2_rank *left = a, *right = b;
    return left->key != right->key ? TW_ORDER(left->key, right->key) : left->thread - right->thread;
}

static void find_ranks(struct tw_otf2 *otf2)
{
    const struct tw_model *model = otf2->export->model;
    struct tw_otf2_rank *threads = NULL;
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        arrput(threads, ((struct tw_otf2_rank){tw_rank_of_thread(model, thread), thread}));
    TW_SORT(threads, by_rank);
    TW_EACH (rank, threads)
        if (rank->key >= 0 && hmgeti(otf2->ranks, rank->key) < 0) {
            hmputs(otf2->ranks, *rank);
            add_member(otf2, TW_WORLD, rank->key);
        }
    arrfree(threads);
}

/* OTF2 asks for chunks of definitions with ten bytes or more for each location. */
static void open_archive(struct tw_otf2 *otf2)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks memory = {give_chunk, free_chunk};
    uint64_t definitions =
        OTF2_CHUNK_SIZE_MIN * (1 + arrlenu(otf2->export->model->threads) / 16384);
    definitions = definitions < OTF2_CHUNK_SIZE_MAX ? definitions : OTF2_CHUNK_SIZE_MAX;
    char *directory = tw_format("%s", otf2->export->path), *name = strrchr(directory, '/');
    *name++ = '\0';
    *strrchr(name, '.') = '\0';
    OTF2_Error_RegisterCallback(on_error, otf2);
    otf2->archive =
        OTF2_Archive_Open(directory, name, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
                          definitions, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    free(directory);
    tw_otf2_check(otf2, OTF2_Archive_SetFlushCallbacks(otf2->archive, &flushing, NULL));
    tw_otf2_check(otf2, OTF2_Archive_SetMemoryCallbacks(otf2->archive, &memory, NULL));
    tw_otf2_check(otf2, OTF2_Archive_SetSerialCollectiveCallbacks(otf2->archive));
    tw_otf2_check(otf2, OTF2_Archive_SetCreator(otf2->archive, "tracewrap " TW_VERSION));
}

void tw_export_otf2(const struct tw_export *export)
{
    struct tw_otf2 otf2 = {.export = export,
                           .first_ns = INT64_MAX,
                           .event_counts =
                               tw_zeroed(arrlenu(export->model->threads), sizeof(uint64_t))};
    sh_new_arena(otf2.strings);
    sh_new_arena(otf2.metrics);
    tw_otf2_place(&otf2.strings, "");
    find_ranks(&otf2);
    open_archive(&otf2);
    put_locations(&otf2);
    tw_otf2_define(&otf2);
    tw_otf2_check(&otf2, OTF2_Archive_Close(otf2.archive));
    OTF2_Error_RegisterCallback(NULL, NULL);
    for (ptrdiff_t i = 0; i < hmlen(otf2.communicators); i++)
        hmfree(otf2.communicators[i].members);
    hmfree(otf2.communicators);
    hmfree(otf2.ranks);
    shfree(otf2.strings);
    shfree(otf2.metrics);
    free(otf2.event_counts);
}
