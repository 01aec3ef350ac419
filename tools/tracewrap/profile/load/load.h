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
    int shards; /* see profile/shards.h; with 0, as many as the number of files calls for */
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

/* The same for a list of files, which may be changed before they are loaded. */
struct tw_input {
    const char *directory;
    struct tw_selection selection;
    struct tw_input_file {
        const char *path; /* or NULL, and then */
        const char *bytes;
        size_t size;
    } * files; /* an array */
    /* If set, it is called in place of tw_load_process(), and perhaps in another process. `details`
     * is an array of bytes, in which each file has an equal part. */
    void (*load)(struct tw_loader *loader, struct tw_model *model, struct tw_stored_process *stored,
                 const void *details);
    char *details;
};

void tw_load_files(struct tw_model *model, const struct tw_input *input);

#endif
