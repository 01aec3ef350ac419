#include "replay/batches.h"

#include "base/containers.h"

enum {
    ALL_BATCHES = 16 << 20,
    SMALLEST_BATCH = 4 << 10,
    LARGEST_BATCH = 128 << 10,
    REPLY_SIZE = 128 << 10, /* small messages are dear, so about this much is asked for at once */
};

/* Followed by the stream's chunks, and the file's path. */
struct open_request {
    struct tw_transport_header header;
    uint32_t chunks, batch_size;
};

/* Followed by events: each a head and, unless it enters or leaves a call, the rest of it. */
struct tw_batch {
    uint32_t number, size;
    uint32_t is_last, broken;
};

struct head {
    uint32_t kind, path;
    uint64_t ticks;
};

#define TAIL_OFFSET offsetof(struct tw_event, bytes)
#define TAIL_SIZE (sizeof(struct tw_event) - TAIL_OFFSET)

static bool has_tail(uint32_t kind)
{
    return kind != TW_EVENT_ENTER && kind != TW_EVENT_EXIT;
}

/* ---- Rank 0's side ---- */

static struct tw_batch_reader **readers; /* an array, by number */

static struct batch_request {
    struct tw_transport_header header; /* with their count */
    uint32_t numbers[REPLY_SIZE / SMALLEST_BATCH];
} * requests; /* by worker */
static size_t batch_size;

static void send_request(int worker)
{
    if (!requests[worker].header.number)
        return;
    requests[worker].header.kind = TW_BATCHES_MORE;
    void *message = memcpy(tw_resize(NULL, sizeof *requests), &requests[worker], sizeof *requests);
    tw_transport_send(worker, message, sizeof *requests);
    requests[worker].header.number = 0;
}

static void ask(struct tw_batch_reader *reader)
{
    struct batch_request *list = &requests[reader->worker];
    reader->is_asked = true;
    list->numbers[list->header.number++] = reader->number;
    if (list->header.number * batch_size >= REPLY_SIZE)
        send_request(reader->worker);
}

void tw_batch_reader_open(struct tw_batch_reader *reader, int worker, const char *path,
                          const struct tw_stored_events *stream, size_t streams)
{
    if (!requests) {
        requests = tw_zeroed((size_t)tw_transport_size(), sizeof *requests);
        batch_size = ALL_BATCHES / streams;
        batch_size = batch_size < SMALLEST_BATCH ? SMALLEST_BATCH : batch_size;
        batch_size = batch_size > LARGEST_BATCH ? LARGEST_BATCH : batch_size;
    }
    *reader = (struct tw_batch_reader){.worker = worker, .number = (uint32_t)arrlen(readers)};
    arrput(readers, reader);
    size_t chunks_size = arrlenu(stream) * sizeof *stream;
    size_t size = sizeof(struct open_request) + chunks_size + strlen(path) + 1;
    struct open_request *request = tw_resize(NULL, size);
    *request = (struct open_request){
        {TW_BATCHES_OPEN, reader->number}, (uint32_t)arrlen(stream), (uint32_t)batch_size};
    memcpy(mempcpy(request + 1, stream, chunks_size), path, strlen(path) + 1);
    tw_transport_send(worker, request, size);
    ask(reader);
}

/* Batches for the worker's other streams may come first. */
static void await_batch(const struct tw_batch_reader *reader)
{
    while (reader->is_asked) {
        size_t size;
        send_request(reader->worker);
        char *message = tw_transport_receive(reader->worker, &size);
        for (size_t at = 0, length; at < size; at += length) {
            struct tw_batch batch;
            memcpy(&batch, message + at, sizeof batch);
            struct tw_batch_reader *owner = readers[batch.number];
            length = sizeof batch + batch.size;
            if (!owner->next)
                owner->next = tw_resize(NULL, batch_size);
            memcpy(owner->next, message + at, length);
            owner->is_asked = false;
        }
        free(message);
    }
}

static bool take_batch(struct tw_batch_reader *reader)
{
    if (reader->batch && reader->batch->is_last) {
        reader->broken = reader->batch->broken;
        return false;
    }
    await_batch(reader);
    struct tw_batch *spent = reader->batch;
    reader->batch = reader->next;
    reader->next = spent;
    reader->at = (const char *)(reader->batch + 1);
    reader->end = reader->at + reader->batch->size;
    if (!reader->batch->is_last)
        ask(reader);
    return true;
}

bool tw_batch_reader_next(struct tw_batch_reader *reader, struct tw_event *event)
{
    while (reader->at == reader->end)
        if (!take_batch(reader))
            return false;
    struct head head;
    memcpy(&head, reader->at, sizeof head);
    reader->at += sizeof head;
    event->kind = head.kind;
    event->path = head.path;
    event->ticks = head.ticks;
    if (has_tail(head.kind)) {
        memcpy((char *)event + TAIL_OFFSET, reader->at, TAIL_SIZE);
        reader->at += TAIL_SIZE;
    }
    return true;
}

void tw_batch_readers_close(void)
{
    TW_EACH (reader, readers) {
        await_batch(*reader);
        free((*reader)->batch);
        free((*reader)->next);
    }
    for (int worker = 1; worker < tw_transport_size(); worker++)
        tw_transport_send_header(worker, (struct tw_transport_header){TW_BATCHES_CLOSE, 0});
    arrfree(readers);
    free(requests);
    requests = NULL;
}

bool tw_batch_readers_are_open(void)
{
    return readers;
}

/* ---- A worker's side ---- */

struct source {
    char *path;
    struct tw_stored_events *chunks; /* an array */
    struct tw_timeline timeline;
};

static struct source **sources; /* an array, by number; NULL for those of other workers */

static void open_source(const struct open_request *request)
{
    const struct tw_stored_events *chunks = (const struct tw_stored_events *)(request + 1);
    struct source *source = tw_zeroed(1, sizeof *source);
    source->path = tw_format("%s", (const char *)(chunks + request->chunks));
    batch_size = request->batch_size;
    source->chunks = TW_COPY(chunks, request->chunks);
    tw_timeline_open(&source->timeline, &(struct tw_stored_process){.path = source->path},
                     source->chunks);
    while (arrlenu(sources) < request->header.number)
        arrput(sources, NULL);
    arrput(sources, source);
}

/* Returns its end. */
static char *write_batch(char *batch, uint32_t number)
{
    struct source *source = sources[number];
    char *first = batch + sizeof(struct tw_batch), *at = first, *end = batch + batch_size;
    struct tw_event event;
    bool more = true;
    while (at + sizeof(struct head) + TAIL_SIZE <= end &&
           (more = tw_timeline_next(&source->timeline, &event))) {
        at = mempcpy(at, &(struct head){event.kind, event.path, event.ticks}, sizeof(struct head));
        if (has_tail(event.kind))
            at = mempcpy(at, (char *)&event + TAIL_OFFSET, TAIL_SIZE);
    }
    struct tw_batch head = {number, (uint32_t)(at - first), !more, source->timeline.broken};
    memcpy(batch, &head, sizeof head);
    return at;
}

static void send_batches(const struct batch_request *list)
{
    char *message = tw_resize(NULL, list->header.number * batch_size), *end = message;
    for (size_t i = 0; i < list->header.number; i++)
        end = write_batch(end, list->numbers[i]);
    tw_transport_send(0, message, (size_t)(end - message));
}

static void close_sources(void)
{
    TW_EACH (source, sources)
        if (*source) {
            free((*source)->path);
            arrfree((*source)->chunks);
            free(*source);
        }
    arrfree(sources);
}

void tw_batches_serve(const struct tw_transport_header *message)
{
    if (message->kind == TW_BATCHES_OPEN)
        open_source((const struct open_request *)message);
    else if (message->kind == TW_BATCHES_CLOSE)
        close_sources();
    else
        send_batches((const struct batch_request *)message);
}
