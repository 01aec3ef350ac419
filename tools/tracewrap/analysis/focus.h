/* One function's callers, callees and source lines. */
#ifndef TW_ANALYSIS_FOCUS_H
#define TW_ANALYSIS_FOCUS_H

#include "profile/model.h"

struct tw_neighbour {
    int function;
    double total_s; /* the estimated inclusive time of the calls between the two */
    uint64_t calls;
};

/* The members are arrays, with the largest first. The lines' text is the model's. */
struct tw_focus {
    int function;
    struct tw_neighbour *callers, *callees;
    struct tw_line *lines;
};

/* An array, with one element for each function that `name` stands for, and then for each of
 * their OpenMP regions. If there is none, sets *error to a message for the caller to free. */
struct tw_focus *tw_focus_on(const struct tw_model *model, const char *name, char **error);
void tw_focus_free(struct tw_focus *focus);

#endif
