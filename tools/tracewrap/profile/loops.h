/* The source's loops that samples fell in, and what their machine code is like. */
#ifndef TW_PROFILE_LOOPS_H
#define TW_PROFILE_LOOPS_H

#include "profile/model.h"
#include "symbols/loops/function_loops.h"

enum {
    TW_VECTOR_WIDTHS = 4 /* 64 to 512 bits */
};

/* A sample stands for all of its basic block, since it lands some way behind a slow instruction.
 * Calls of libm count as the loop's own work. */
struct tw_instruction_mix {
    double time_s;
    /* These share out a block's time by its count of such instructions. */
    double floating_s, packed_floating_s, packed_s;
    double by_width_s[TW_VECTOR_WIDTHS];
    /* These take all the time of a block that has any such instruction. */
    double division_s, gather_s, baseline_s;
    double libm_s; /* in its scalar functions */
};

struct tw_loop {
    int function; /* that it is written in */
    char *file;   /* NULL without debug information, when each version is a loop by itself */
    int line, end_line;
    uint64_t address;                   /* then: in its binary */
    int depth;                          /* within its function, from 1 */
    double sampled_s, self_s;           /* CPU time in its code: with inner loops, and without */
    double total_s;                     /* the first, and the untimed functions that it calls */
    struct tw_instruction_mix all, own; /* likewise */
    double calls_s;                     /* in what it calls itself, other than libm */
    double *events; /* an array by metric, which may be short: sampled in its code */
    bool has_hook, is_of_system;
    struct tw_compilation compilation;
};

enum tw_verdict {
    TW_SCALAR,
    TW_PARTLY_VECTORISED,
    TW_VECTORISED,
    TW_OUTER_LOOP,   /* most of its time is in inner loops */
    TW_CALLING_LOOP, /* or in calls */
};

enum tw_verdict tw_verdict_on(const struct tw_loop *loop);
const char *tw_verdict_name(enum tw_verdict verdict);

/* The part of the floating-point arithmetic that is packed; NAN if there is none. */
double tw_vector_share(const struct tw_instruction_mix *mix);

/* The width with the most time; 0 if nothing much is packed, or the width is not known. */
int tw_vector_bits(const struct tw_instruction_mix *mix);

/* Whether that part of a mix is enough to mention. */
static inline bool tw_stands_out(const struct tw_instruction_mix *mix, double part_s)
{
    return part_s > mix->time_s / 5;
}

/* The caller frees these: "advec.f90:203-241" or "0x1a40", and "scalar; divides, has a hook". */
char *tw_loop_place(const struct tw_loop *loop);
char *tw_loop_summary(const struct tw_loop *loop);

void tw_loops_free(struct tw_loop *loops);

#endif
