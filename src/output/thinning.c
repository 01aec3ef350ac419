#include "output/thinning.h"

#include "common/hash.h"
#include "output/sys.h"

/* The time of day is cut into periods, and the sample is one epoch of each. Both last a power of
 * two of ns. A level is the two exponents, and 0 while everything is kept. */
#define LEVEL(period, epoch) ((uint32_t)(period) << 8 | (uint32_t)(epoch))
#define PERIOD(level) ((level) >> 8)
#define EPOCH(level) ((level)&0xff)

enum {
    SHORTEST_EPOCH = 18, /* 0.26 ms */
    LATEST_NS = 150 * 1000 * 1000,
    SLOW_STEPS = 4,
};

static struct thinning {
    uint64_t start_ns;
    uint64_t start_end_ns; /* where the start's part of the space was used up; or 0 */
    uint64_t event_bytes, sample_bytes;
    uint32_t level;
    bool choosing; /* a thread is changing `slow` */
    struct slow_step {
        uint64_t length_ns, from_ns, to_ns;
    } slow[SLOW_STEPS];
} state;

void tw_thinning_restart(void)
{
    state = (struct thinning){0};
}

void tw_thinning_start(uint64_t now_ns)
{
    uint64_t unset = 0;
    if (!TW_LOAD(state.start_ns))
        TW_CAS(state.start_ns, unset, now_ns);
}

void tw_thinning_count(struct tw_chunk_age *age, uint64_t size, uint64_t allowance)
{
    uint64_t unset = 0;
    TW_ADD(*(age->has_samples ? &state.sample_bytes : &state.event_bytes), size);
    age->event_bytes = TW_LOAD(state.event_bytes);
    age->sample_bytes = TW_LOAD(state.sample_bytes);
    if (age->event_bytes + age->sample_bytes >= allowance / 16 && !TW_LOAD(state.start_end_ns))
        TW_CAS(state.start_end_ns, unset, age->end_ns);
}

/* ---- The sample ---- */

/* Each span of 2^exponent ns prefers one of its halves. That depends on nothing but the time, so
 * all ranks agree, and on a hash of it, so a periodic program is not always met in one phase. */
static uint64_t preferred_half(uint64_t span, unsigned exponent)
{
    uint64_t hash = tw_hash_word(span << 6 | exponent);
    hash = tw_hash_word(hash ^ hash >> 32);
    return 2 * span + (tw_hash_word(hash ^ hash >> 29) >> 63);
}

/* A period's epoch is found by following the preferred halves down. So a longer period or a
 * shorter epoch gives part of the same sample, and ranks at different levels still share one. */
static bool is_sampled(const struct tw_chunk_age *age, uint32_t level)
{
    for (uint64_t period = age->begin_ns >> PERIOD(level); period <= age->end_ns >> PERIOD(level);
         period++) {
        uint64_t epoch = period;
        for (unsigned exponent = PERIOD(level); exponent > EPOCH(level); exponent--)
            epoch = preferred_half(epoch, exponent);
        if (age->begin_ns >> EPOCH(level) <= epoch && epoch <= age->end_ns >> EPOCH(level))
            return true;
    }
    return false;
}

/* Many epochs follow a changing program best, but one must be long enough to hold a few steps. */
static uint64_t most_periods(unsigned epoch)
{
    return epoch >= 30 ? 32 : epoch >= 27 ? 16 : 8;
}

static uint64_t age_ns(uint64_t now_ns)
{
    uint64_t start_ns = TW_LOAD(state.start_ns);
    return start_ns && now_ns > start_ns ? now_ns - start_ns : 0;
}

uint32_t tw_thinning_level(void)
{
    return TW_LOAD(state.level);
}

bool tw_thinning_raise(uint32_t level, uint64_t now_ns)
{
    unsigned period = PERIOD(level), epoch = EPOCH(level);
    uint64_t age = age_ns(now_ns);
    if (!level) {
        for (period = SHORTEST_EPOCH + 1; age >> period >= most_periods(period - 1);)
            period++;
        epoch = period - 1;
    } else if (age >> period < most_periods(epoch) && epoch > SHORTEST_EPOCH) {
        epoch--;
    } else if (age >> period >= 2) {
        period++;
    } else {
        return false;
    }
    TW_CAS(state.level, level, LEVEL(period, epoch));
    return true;
}

uint64_t tw_thinning_chunk_ns(uint64_t now_ns, uint64_t allowance)
{
    uint32_t level = TW_LOAD(state.level);
    if (level)
        return (1ULL << EPOCH(level)) / 4;
    /* Epochs will be about a 32nd of the time that fits. */
    uint64_t used = TW_LOAD(state.event_bytes) + TW_LOAD(state.sample_bytes) + 1, length;
    return __builtin_mul_overflow(age_ns(now_ns) / 128, allowance / used + 1, &length) ? UINT64_MAX
                                                                                       : length;
}

/* ---- Slow steps ---- */

static struct slow_step *shortest_step(void)
{
    struct slow_step *shortest = state.slow;
    for (struct slow_step *step = state.slow; step < state.slow + SLOW_STEPS; step++)
        if (TW_LOAD(step->length_ns) < TW_LOAD(shortest->length_ns))
            shortest = step;
    return shortest;
}

bool tw_thinning_would_keep(uint64_t length_ns)
{
    return length_ns > TW_LOAD(shortest_step()->length_ns);
}

void tw_thinning_keep(uint64_t length_ns, uint64_t from_ns, uint64_t to_ns)
{
    if (TW_SWAP(state.choosing, true))
        return;
    /* Several threads may tell of one step. */
    struct slow_step *place = shortest_step();
    for (struct slow_step *step = state.slow; step < state.slow + SLOW_STEPS; step++)
        if (from_ns + (to_ns - from_ns) / 2 - step->from_ns < step->to_ns - step->from_ns)
            place = step;
    if (length_ns > place->length_ns) {
        TW_STORE(place->length_ns, length_ns);
        TW_STORE(place->from_ns, from_ns);
        TW_STORE(place->to_ns, to_ns);
    }
    TW_STORE(state.choosing, false);
}

/* ---- One chunk ---- */

/* This goes by bytes, and samples do not push out events. So a job that hangs keeps the moments
 * before it did. */
static bool is_latest(const struct tw_chunk_age *age, uint64_t now_ns, uint64_t allowance)
{
    uint64_t part = allowance / 8 * (age->end_ns + LATEST_NS > now_ns ? 3 : 1);
    return TW_LOAD(state.event_bytes) - age->event_bytes < part &&
           (!age->has_samples || TW_LOAD(state.sample_bytes) - age->sample_bytes < part);
}

enum tw_chunk_worth tw_thinning_worth(const struct tw_chunk_age *age, uint64_t now_ns,
                                      uint64_t allowance)
{
    uint32_t level = TW_LOAD(state.level);
    if (is_latest(age, now_ns, allowance))
        return TW_LATEST;
    bool wanted = !level || age->begin_ns < TW_LOAD(state.start_end_ns);
    for (struct slow_step *step = state.slow; step < state.slow + SLOW_STEPS; step++)
        wanted |= age->begin_ns < TW_LOAD(step->to_ns) && TW_LOAD(step->from_ns) < age->end_ns;
    return wanted || is_sampled(age, level) ? TW_WANTED : TW_NOT_WANTED;
}
