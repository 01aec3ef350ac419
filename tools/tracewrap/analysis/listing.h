/* Source text, with the time of each line and loop. */
#ifndef TW_ANALYSIS_LISTING_H
#define TW_ANALYSIS_LISTING_H

#include "profile/loops.h"

struct tw_listed_line {
    int number;
    const char *text; /* NULL if the file's text is not to be had */
    double self_s, total_s;
};

/* A part of one file. The arrays are in the order of the source. */
struct tw_listing {
    const char *file; /* as the debug information has it */
    char *problem;    /* a sentence on why the text is not shown, or may be wrong; or NULL */
    struct tw_listed_line *lines; /* without the text, only those that have samples */
    const struct tw_loop **loops;
};

/* Where to look for source files, and those that have been read. Listings point into it. */
struct tw_source_finder {
    const char **moves; /* an array of the user's DIRECTORY or OLD=NEW */
    bool is_off;        /* no file is read */
    struct tw_found_source *found;
};

void tw_source_finder_free(struct tw_source_finder *finder);

/* An array with the lines of those functions: a listing for each function and file, but one for a
 * function and the OpenMP regions that are written in it. */
struct tw_listing *tw_list_functions(const struct tw_model *model, struct tw_source_finder *finder,
                                     const int *functions);

/* The same for the function or the whole files that a user's name stands for. If there is nothing
 * to list, sets *error to a message for the caller to free. */
struct tw_listing *tw_list_named(const struct tw_model *model, struct tw_source_finder *finder,
                                 const char *name, char **error);

void tw_listings_free(struct tw_listing *listings);

#endif
