/* tracewrap's ELF notes, through which a link leaves word for the runtime. */
#ifndef TW_COMMON_NOTES_H
#define TW_COMMON_NOTES_H

#define TW_NOTE_OWNER "tracewrap"

/* The module holds a runtime. Contents: the 32-bit distance from them to its struct tw_entries. */
#define TW_NOTE_RUNTIME 1

/* The module was built with a filter. Contents: the hashes of a struct tw_filter. */
#define TW_NOTE_FILTER 2

#endif
