/* Builds the model, one process at a time, so that memory follows the distinct call paths. */
#ifndef TW_PROFILE_LOAD_LOAD_H
#define TW_PROFILE_LOAD_LOAD_H

#include "profile/model.h"
#include "read/reader.h"

#define TW_EVERY (-1)

struct tw_selection {
    int rank, thread;     /* or TW_EVERY */
    bool without_samples; /* naming them takes most of the time */
    bool needs_events;    /* a part of the run without them is of no use */
    const char *steps;    /* the function or region to take as the step, or NULL */
};

/* `path` is a run's directory, or a directory of runs. Returns NULL, or a message for the caller to
 * free. The model is to be freed in either case. */
char *tw_model_load(struct tw_model *model, const char *path, struct tw_selection selection);

/* The same in steps, for processes that have been read already. */
struct tw_loader;
struct tw_loader *tw_load_begin(struct tw_model *model, const char *directory,
                                struct tw_selection selection);
void tw_load_process(struct tw_loader *loader, struct tw_stored_process *stored);
void tw_load_end(struct tw_loader *loader);

#endif
