/* Announces a runtime as release 0.1.0 does, with a table that lacks today's entries, and calls a
 * library. */
#include "common/notes.h"
#include "core/entries.h"

const struct tw_entries older_entries = {.version = TW_ENTRIES_VERSION, .size = 0};
TW_RUNTIME_NOTE(older_entries);

int answer(void);

int main(void)
{
    return answer();
}
