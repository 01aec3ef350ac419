#include "replay/batches.h"

#include "base/containers.h"

enum {
    ALL_BATCHES = 16 << 20,
    SMALLEST_BATCH = 4 << 10,
    LARGEST_BATCH = 128 << 10,
    DELIVERY = 128 << 10, /* small parcels are dear, so about this much is asked for at once */
};

/* Followed by the stream's chunks, and the file's path. */
struct order {
    struct tw_envelope label;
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

/* ---- The first process ---- */

static struct tw_feed **feeds; /* an array, by number */

static struct wishes {
    struct tw_envelope label; /* with their count */
    uint32_t numbers[DELIVERY / SMALLEST_BATCH];
} * wishes; /* by member */
static size_t batch_size;

static void send_wishes(int member)
{
    if (!wishes[member].label.number)
        return;
    wishes[member].label.subject = TW_FEED_MORE;
    void *parcel = memcpy(tw_resize(NULL, sizeof *wishes), &wishes[member], sizeof *wishes);
    tw_crew_send(member, parcel, sizeof *wishes);
    wishes[member].label.number = 0;
}

static void ask(struct tw_feed *feed)
{
    struct wishes *list = &wishes[feed->member];
    feed->is_asked = true;
    list->numbers[list->label.number++] = feed->number;
    if (list->label.number * batch_size >= DELIVERY)
        send_wishes(feed->member);
}

void tw_feed_open(struct tw_feed *feed, int member, const char *path,
                  const struct tw_stored_events *stream, size_t streams)
{
    if (!wishes) {
        wishes = tw_zeroed((size_t)tw_crew_size(), sizeof *wishes);
        batch_size = ALL_BATCHES / streams;
        batch_size = batch_size < SMALLEST_BATCH ? SMALLEST_BATCH : batch_size;
        batch_size = batch_size > LARGEST_BATCH ? LARGEST_BATCH : batch_size;
    }
    *feed = (struct tw_feed){.member = member, .number = (uint32_t)arrlen(feeds)};
    arrput(feeds, feed);
    size_t chunks_size = arrlenu(stream) * sizeof *stream;
    size_t size = sizeof(struct order) + chunks_size + strlen(path) + 1;
    struct order *order = tw_resize(NULL, size);
    *order = (struct order){
        {TW_FEED_OPEN, feed->number}, (uint32_t)arrlen(stream), (uint32_t)batch_size};
    memcpy(mempcpy(order + 1, stream, chunks_size), path, strlen(path) + 1);
    tw_crew_send(member, order, size);
    ask(feed);
}

/* Batches for the member's other streams may come first. */
static void await_batch(const struct tw_feed *feed)
{
    while (feed->is_asked) {
        size_t size;
        send_wishes(feed->member);
        char *parcel = tw_crew_receive(feed->member, &size);
        for (size_t at = 0, length; at < size; at += length) {
            struct tw_batch batch;
            memcpy(&batch, parcel + at, sizeof batch);
            struct tw_feed *owner = feeds[batch.number];
            length = sizeof batch + batch.size;
            if (!owner->next)
                owner->next = tw_resize(NULL, batch_size);
            memcpy(owner->next, parcel + at, length);
            owner->is_asked = false;
        }
        free(parcel);
    }
}

static bool take_batch(struct tw_feed *feed)
{
    if (feed->batch && feed->batch->is_last) {
        feed->broken = feed->batch->broken;
        return false;
    }
    await_batch(feed);
    struct tw_batch *spent = feed->batch;
    feed->batch = feed->next;
    feed->next = spent;
    feed->at = (const char *)(feed->batch + 1);
    feed->end = feed->at + feed->batch->size;
    if (!feed->batch->is_last)
        ask(feed);
    return true;
}

bool tw_feed_next(struct tw_feed *feed, struct tw_event *event)
{
    while (feed->at == feed->end)
        if (!take_batch(feed))
            return false;
    struct head head;
    memcpy(&head, feed->at, sizeof head);
    feed->at += sizeof head;
    event->kind = head.kind;
    event->path = head.path;
    event->ticks = head.ticks;
    if (has_tail(head.kind)) {
        memcpy((char *)event + TAIL_OFFSET, feed->at, TAIL_SIZE);
        feed->at += TAIL_SIZE;
    }
    return true;
}

void tw_feeds_close(void)
{
    TW_EACH (feed, feeds) {
        await_batch(*feed);
        free((*feed)->batch);
        free((*feed)->next);
    }
    for (int member = 1; member < tw_crew_size(); member++)
        tw_crew_tell(member, (struct tw_envelope){TW_FEED_CLOSE, 0});
    arrfree(feeds);
    free(wishes);
    wishes = NULL;
}

bool tw_feeds_are_open(void)
{
    return feeds;
}

/* ---- The others ---- */

struct source {
    char *path;
    struct tw_stored_events *chunks; /* an array */
    struct tw_timeline timeline;
};

static struct source **sources; /* an array, by number; NULL for those of other members */

static void open_source(const struct order *order)
{
    const struct tw_stored_events *chunks = (const struct tw_stored_events *)(order + 1);
    struct source *source = tw_zeroed(1, sizeof *source);
    source->path = tw_format("%s", (const char *)(chunks + order->chunks));
    batch_size = order->batch_size;
    source->chunks = TW_COPY(chunks, order->chunks);
    tw_timeline_open(&source->timeline, &(struct tw_stored_process){.path = source->path},
                     source->chunks);
    while (arrlenu(sources) < order->label.number)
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

static void deliver(const struct wishes *list)
{
    char *parcel = tw_resize(NULL, list->label.number * batch_size), *end = parcel;
    for (size_t i = 0; i < list->label.number; i++)
        end = write_batch(end, list->numbers[i]);
    tw_crew_send(0, parcel, (size_t)(end - parcel));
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

void tw_feed_serve(const struct tw_envelope *parcel)
{
    if (parcel->subject == TW_FEED_OPEN)
        open_source((const struct order *)parcel);
    else if (parcel->subject == TW_FEED_CLOSE)
        close_sources();
    else
        deliver((const struct wishes *)parcel);
}
