/* tracewrap's ELF notes, through which a link leaves word for the runtime. */
#ifndef TW_COMMON_NOTES_H
#define TW_COMMON_NOTES_H

#define TW_NOTE_OWNER "tracewrap"

/* The module holds a runtime. Contents: the 32-bit distance from them to its struct tw_entries. */
#define TW_NOTE_RUNTIME 1

#define TW_TEXT_(value) #value
#define TW_TEXT(value) TW_TEXT_(value)

/* clang-format off */
#define TW_RUNTIME_NOTE(entries)                                                                   \
    __asm__(".pushsection .note.tracewrap, \"a\", %note\n"                                         \
            "   .balign 4\n"                                                                       \
            "   .long 2f - 1f, 4, " TW_TEXT(TW_NOTE_RUNTIME) "\n"                                  \
            "1: .asciz \"" TW_NOTE_OWNER "\"\n"                                                    \
            "2: .balign 4\n"                                                                       \
            "   .long " #entries " - .\n"                                                          \
            ".popsection")
/* clang-format on */

/* The module was built with a filter. Contents: the hashes of a struct tw_filter. */
#define TW_NOTE_FILTER 2

#endif
