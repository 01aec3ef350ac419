/* Lays out text for a terminal of a given width. Control characters in names never reach it. */
#ifndef TW_TEXT_TERMINAL_H
#define TW_TEXT_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct tw_terminal {
    FILE *out;
    int width;
    bool colour;
};

enum tw_style {
    TW_PLAIN,
    TW_BOLD,
    TW_DIM,
    TW_ALERT
};

/* Width from the terminal, or COLUMNS, or 80. Colour on a terminal, unless NO_COLOR is set. */
struct tw_terminal tw_terminal_for(FILE *out);

/* A blank line and a heading. */
void tw_terminal_heading(const struct tw_terminal *terminal, const char *heading);

/* Wraps at spaces, but not between backticks if it can help it. Lines after the first are indented
 * by the width of `lead`. Frees `text`. */
void tw_terminal_paragraph(const struct tw_terminal *terminal, enum tw_style style,
                           const char *lead, char *text);

struct tw_column {
    const char *title;
    bool is_text; /* aligned left, and shortened to fit; else a number */
    int spare;    /* on a narrow page, columns are dropped from the highest of these; 0: never */
};

/* For `spare`: never dropped, and shortened only when no other column can be. */
#define TW_KEEP_WHOLE (-1)

struct tw_grid {
    const struct tw_column *columns; /* ends with a NULL title */
    char **cells;                    /* an array, row by row */
};

/* Adds the next cell. */
void tw_grid_cell(struct tw_grid *grid, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds a number as the next cell. */
#define TW_CELL(grid, number) tw_grid_cell(grid, "%s", (number).text)

/* Prints the rows, if there are any, and frees them. */
void tw_grid_print(struct tw_grid *grid, const struct tw_terminal *terminal);

/* The same under a heading, and with a line about those that --top has left out, if that is more
 * than 0. */
void tw_grid_section(struct tw_grid *grid, const struct tw_terminal *terminal, const char *heading,
                     ptrdiff_t left_out);

/* That line alone. */
void tw_terminal_left_out(const struct tw_terminal *terminal, ptrdiff_t count);

#endif
