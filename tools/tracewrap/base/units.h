/* Numbers as people read them. Each result is a small struct, so that it can be used in place:
 * printf("%s", tw_seconds(x).text) */
#ifndef TW_BASE_UNITS_H
#define TW_BASE_UNITS_H

#include <stdint.h>

struct tw_number {
    char text[40];
};

struct tw_number tw_seconds(double seconds);
struct tw_number tw_bytes(double bytes);
struct tw_number tw_count(uint64_t count); /* 1,234,567 */
struct tw_number tw_percent(double part, double whole);

/* A count and a noun, with an s unless the count is 1. */
struct tw_number tw_counted(uint64_t count, const char *noun);

/* "rank 3" or "ranks 0-2,5", for the caller to free. Sorts the array, in which numbers may repeat.
 */
char *tw_numbered(const char *noun, int *numbers);

/* The same for a sentence: "ranks 0-2, 5 and 9 more". */
char *tw_ranks_text(int *ranks);

#endif
