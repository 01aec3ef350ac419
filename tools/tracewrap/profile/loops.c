#include "profile/loops.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"

double tw_vector_share(const struct tw_instruction_mix *mix)
{
    return mix->floating_s > 0 ? fmin(1, mix->packed_floating_s / mix->floating_s) : NAN;
}

/* A loop that only copies, or works on integers, is judged by how much of it is packed. */
static enum tw_verdict judge(const struct tw_instruction_mix *mix)
{
    if (mix->floating_s <= mix->time_s / 50)
        return mix->packed_s >= mix->time_s / 4 && mix->packed_s > 0 ? TW_VECTORISED : TW_SCALAR;
    double share = tw_vector_share(mix);
    return share >= 0.75 ? TW_VECTORISED : share >= 0.25 ? TW_PARTLY_VECTORISED : TW_SCALAR;
}

enum tw_verdict tw_verdict_on(const struct tw_loop *loop)
{
    if (loop->own.time_s + loop->calls_s < loop->total_s / 2)
        return TW_OUTER_LOOP;
    return loop->calls_s > loop->own.time_s ? TW_CALLING_LOOP : judge(&loop->own);
}

const char *tw_verdict_name(enum tw_verdict verdict)
{
    static const char *const names[] = {"scalar", "partly", "vectorised", "outer", "calls"};
    return names[verdict];
}

int tw_vector_bits(const struct tw_instruction_mix *mix)
{
    int most = 0;
    for (int i = 1; i < TW_VECTOR_WIDTHS; i++)
        most = mix->by_width_s[i] > mix->by_width_s[most] ? i : most;
    bool is_packed = judge(mix) != TW_SCALAR || mix->packed_floating_s > 0;
    return is_packed && mix->by_width_s[most] > 0 ? 64 << most : 0;
}

char *tw_loop_place(const struct tw_loop *loop)
{
    if (!loop->file)
        return tw_format("0x%" PRIx64, loop->address);
    char *text = tw_format("%s:%d", basename(loop->file), loop->line);
    if (loop->end_line > loop->line)
        tw_append(&text, "-%d", loop->end_line);
    return text;
}

char *tw_loop_summary(const struct tw_loop *loop)
{
    const struct tw_instruction_mix *mix = &loop->own;
    enum tw_verdict verdict = tw_verdict_on(loop);
    if (verdict == TW_OUTER_LOOP || verdict == TW_CALLING_LOOP)
        return tw_format(verdict == TW_OUTER_LOOP ? "mostly inner loops" : "mostly calls");
    char *text = verdict == TW_PARTLY_VECTORISED
                     ? tw_format("%s vectorised", tw_percent(tw_vector_share(mix), 1).text)
                     : tw_format("%s", tw_verdict_name(verdict));
    if (verdict != TW_SCALAR && tw_vector_bits(mix))
        tw_append(&text, ", %d bits", tw_vector_bits(mix));
    const struct {
        bool holds;
        const char *words;
    } notes[] = {{loop->compilation.is_unoptimised, "not optimised"},
                 {loop->has_hook && verdict != TW_VECTORISED, "has a hook"},
                 {tw_stands_out(mix, mix->libm_s), "calls libm"},
                 {tw_stands_out(mix, mix->division_s), "div or sqrt"},
                 {tw_stands_out(mix, mix->gather_s), "gathers"}};
    for (size_t i = 0; i < sizeof notes / sizeof *notes; i++)
        if (notes[i].holds)
            tw_append(&text, "%s %s", strchr(text, ';') ? "," : ";", notes[i].words);
    return text;
}

void tw_loops_free(struct tw_loop *loops)
{
    TW_EACH (loop, loops) {
        free(loop->file);
        arrfree(loop->events);
    }
    arrfree(loops);
}
