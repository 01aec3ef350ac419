#include "replay/cache.h"

#include <unistd.h>

#include "common/hash.h"
#include "common/version.h"

enum {
    SMALLEST_TIMELINE = 16 << 20
};

#define CACHE_NAME ".replay"

/* Followed by the waits, the critical path and a clock for each process. */
struct summary {
    uint64_t checksum; /* of all that follows, from the run's key */
    uint64_t waits, shares, unmatched, broken, domains;
    double from_s, to_s, clock_error_s, tolerance_s, from_totals;
};

static uint64_t hash_file(uint64_t hash, const char *path)
{
    struct stat status = {0};
    if (stat(path, &status) != 0)
        return ~hash;
    const uint64_t facts[] = {(uint64_t)status.st_size, tw_mtime_ns(&status), status.st_ino,
                              (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
    return tw_hash_bytes(hash, facts, sizeof facts);
}

/* Nodes' numbers depend on which modules could be read, and the results on the tool's own build. */
uint64_t tw_cache_key(const struct tw_model *model)
{
    uint64_t key = hash_file(tw_hash_bytes(1, TW_VERSION, sizeof TW_VERSION), "/proc/self/exe");
    if (model->run.timeline_bytes < SMALLEST_TIMELINE)
        return 0;
    TW_EACH (recording, model->tracks->recordings) {
        if (recording->running || !recording->path)
            return 0;
        key = hash_file(key, recording->path);
    }
    TW_EACH (node, model->nodes)
        key = tw_hash_bytes(tw_hash_bytes(key, &node->parent, sizeof(int)), &node->function,
                            sizeof(int));
    TW_EACH (function, model->functions)
        key = tw_hash_bytes(key, function->name, strlen(function->name) + 1);
    return key | 1;
}

static uint64_t checksum(uint64_t key, const char *bytes, size_t size)
{
    return tw_hash_bytes(key, bytes + sizeof(uint64_t), size - sizeof(uint64_t));
}

static size_t size_of(const struct tw_model *model, const struct summary *summary)
{
    return sizeof *summary + summary->waits * sizeof(struct tw_wait) +
           summary->shares * sizeof(struct tw_share) +
           arrlenu(model->processes) * sizeof(struct tw_clock);
}

#define IS_INDEX(index, array) ((index) >= 0 && (index) < arrlen(array))

/* A checksum stops accidents, but anybody can make one. */
static bool fits_model(const struct tw_model *model, const struct tw_pass *pass)
{
    bool fits = true;
    TW_EACH (wait, pass->waits)
        fits &= (tw_is_mpi_wait(wait->kind) || wait->kind == TW_WAIT_DEVICE_IDLE) &&
                wait->lock == TW_NONE && IS_INDEX(wait->process, model->processes) &&
                IS_INDEX(wait->node, model->nodes) && IS_INDEX(wait->cause_node, model->nodes) &&
                (wait->cause_thread == TW_NONE || IS_INDEX(wait->cause_thread, model->threads));
    TW_EACH (share, pass->critical)
        fits &= IS_INDEX(share->node, model->nodes) && IS_INDEX(share->thread, model->threads);
    return fits;
}

static bool unpack(const struct tw_model *model, const char *bytes, struct tw_pass *pass)
{
    const struct summary *summary = (const struct summary *)bytes;
    const struct tw_wait *waits = (const struct tw_wait *)(summary + 1);
    const struct tw_share *shares = (const struct tw_share *)(waits + summary->waits);
    const struct tw_clock *clocks = (const struct tw_clock *)(shares + summary->shares);
    pass->waits = TW_COPY(waits, summary->waits);
    pass->critical = TW_COPY(shares, summary->shares);
    if (!fits_model(model, pass)) {
        arrfree(pass->waits);
        arrfree(pass->critical);
        return false;
    }
    pass->from_s = summary->from_s;
    pass->to_s = summary->to_s;
    pass->from_totals = summary->from_totals;
    pass->unmatched = summary->unmatched;
    pass->broken = summary->broken;
    model->tracks->domains = (int)summary->domains;
    model->tracks->clock_error_s = summary->clock_error_s;
    model->tracks->tolerance_s = summary->tolerance_s;
    TW_EACH (recording, model->tracks->recordings)
        recording->clock = *clocks++;
    return true;
}

bool tw_cache_read(const struct tw_model *model, uint64_t key, struct tw_pass *pass)
{
    char *path = tw_format("%s/" CACHE_NAME, model->run.directory), *bytes = NULL;
    FILE *file = key ? tw_open_process_file(path) : NULL;
    struct summary summary;
    struct stat status;
    bool found = file && fstat(fileno(file), &status) == 0 &&
                 tw_read_at(file, 0, &summary, sizeof summary) == sizeof summary &&
                 (summary.waits | summary.shares) < model->run.timeline_bytes &&
                 size_of(model, &summary) == (size_t)status.st_size;
    if (found) {
        size_t size = (size_t)status.st_size;
        bytes = tw_resize(NULL, size);
        found = tw_read_at(file, 0, bytes, size) == size &&
                memcmp(bytes, &summary, offsetof(struct summary, from_s)) == 0 &&
                checksum(key, bytes, size) == summary.checksum && unpack(model, bytes, pass);
    }
    if (file)
        fclose(file);
    free(bytes);
    free(path);
    return found;
}

static char *pack(const struct tw_model *model, const struct tw_pass *pass, uint64_t key,
                  size_t *size)
{
    const struct tw_tracks *tracks = model->tracks;
    struct summary head = {.waits = arrlenu(pass->waits),
                           .shares = arrlenu(pass->critical),
                           .unmatched = pass->unmatched,
                           .broken = pass->broken,
                           .domains = (uint64_t)tracks->domains,
                           .from_s = pass->from_s,
                           .to_s = pass->to_s,
                           .from_totals = pass->from_totals,
                           .clock_error_s = tracks->clock_error_s,
                           .tolerance_s = tracks->tolerance_s};
    *size = size_of(model, &head);
    char *bytes = tw_zeroed(*size, 1), *end = mempcpy(bytes, &head, sizeof head);
    TW_EACH (wait, pass->waits) { /* without the padding after the last member */
        memcpy(end, wait, offsetof(struct tw_wait, reason) + sizeof wait->reason);
        end += sizeof *wait;
    }
    TW_EACH (share, pass->critical)
        end = mempcpy(end, share, sizeof *share);
    TW_EACH (recording, tracks->recordings)
        end = mempcpy(end, &recording->clock, sizeof recording->clock);
    ((struct summary *)bytes)->checksum = checksum(key, bytes, *size);
    return bytes;
}

void tw_cache_write(const struct tw_model *model, uint64_t key, const struct tw_pass *pass)
{
    char *path = tw_format("%s/" CACHE_NAME, model->run.directory);
    char *draft = tw_format("%s.%d", path, getpid());
    FILE *file = key ? fopen(draft, "wxe") : NULL;
    if (file) {
        size_t size;
        char *bytes = pack(model, pass, key, &size);
        bool written = fwrite(bytes, 1, size, file) == size;
        if (fclose(file) != 0 || !written || rename(draft, path) != 0)
            unlink(draft);
        free(bytes);
    }
    free(draft);
    free(path);
}
