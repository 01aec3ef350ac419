/* An output that takes its place only once it is whole. It is written in a hidden directory beside
 * that place, which an exit or a signal removes. There is one at a time. Failures exit. */
#ifndef TW_CLI_OUTPUT_H
#define TW_CLI_OUTPUT_H

#include <stdio.h>

enum tw_output_kind {
    TW_OUTPUT_STREAM, /* may also go to -, a pipe or a device */
    TW_OUTPUT_FILE,   /* a library makes it */
    TW_OUTPUT_OTF2,   /* NAME.otf2, NAME.def and NAME/; in a directory, NAME is traces */
};

struct tw_output {
    enum tw_output_kind kind;
    const char *asked;
    char *place;  /* NULL if the stream goes straight there */
    char *draft;  /* where to write */
    FILE *stream; /* for TW_OUTPUT_STREAM */
};

struct tw_output tw_output_begin(const char *path, enum tw_output_kind kind);
void tw_output_finish(struct tw_output *output);

#endif
