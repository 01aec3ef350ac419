#include "text/terminal.h"

#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/containers.h"
#include "base/printable.h"
#include "base/strings.h"
#include "base/units.h"
#include "common/names.h"

enum {
    DEFAULT_WIDTH = 80,
    NARROWEST = 30,
    WIDEST = 1000,
    GAP = 2,
    SHORTEST_TEXT = 22,
    MOST_COLUMNS = 10
};

struct tw_terminal tw_terminal_for(FILE *out)
{
    struct winsize size = {0};
    bool terminal = ioctl(fileno(out), TIOCGWINSZ, &size) == 0;
    const char *columns = getenv("COLUMNS"), *no_colour = getenv("NO_COLOR"),
               *type = getenv("TERM");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    width = width > 0 ? width : size.ws_col ? size.ws_col : DEFAULT_WIDTH;
    return (struct tw_terminal){.out = out,
                                .width = width < NARROWEST ? NARROWEST
                                         : width > WIDEST  ? WIDEST
                                                           : (int)width,
                                .colour = terminal && !(no_colour && *no_colour) &&
                                          !(type && strcmp(type, "dumb") == 0)};
}

static void set_style(const struct tw_terminal *terminal, enum tw_style style)
{
    static const char *const codes[] = {
        [TW_PLAIN] = "0", [TW_BOLD] = "1", [TW_DIM] = "2", [TW_ALERT] = "33"};
    if (terminal->colour)
        fprintf(terminal->out, "\033[%sm", codes[style]);
}

static int width_between(const char *text, const char *end)
{
    return tw_put_printable(NULL, &text, end, INT32_MAX - 2);
}

static int width_of(const char *text)
{
    return width_between(text, strchr(text, '\0'));
}

static const char *end_of_word(const char *text, int room)
{
    const char *closing = *text == '`' ? strchr(text + 1, '`') : NULL;
    const char *end = strchrnul(closing ? closing : text, ' ');
    return width_between(text, end) <= room ? end : strchrnul(text, ' ');
}

void tw_terminal_paragraph(const struct tw_terminal *terminal, enum tw_style style,
                           const char *lead, char *text)
{
    int indent = width_of(lead), room = terminal->width - indent, used = 0;
    if (style != TW_PLAIN)
        set_style(terminal, style);
    fputs(lead, terminal->out);
    for (const char *at = text + strspn(text, " "); *at; at += strspn(at, " ")) {
        const char *end = end_of_word(at, room);
        if (used > 0 && used + 1 + width_between(at, end) > room) {
            fprintf(terminal->out, "\n%*s", indent, "");
            used = 0;
        }
        used += used > 0 ? fputc(' ', terminal->out) != EOF : 0;
        used += tw_put_printable(terminal->out, &at, end, room - used);
        used = at < end ? room : used;
    }
    if (style != TW_PLAIN)
        set_style(terminal, TW_PLAIN);
    fputc('\n', terminal->out);
    free(text);
}

void tw_terminal_heading(const struct tw_terminal *terminal, const char *heading)
{
    fputc('\n', terminal->out);
    tw_terminal_paragraph(terminal, TW_BOLD, "", tw_format("%s", heading));
}

void tw_grid_cell(struct tw_grid *grid, const char *format, ...)
{
    char *cell;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&cell, format, arguments) < 0)
        tw_die("out of memory");
    va_end(arguments);
    arrput(grid->cells, cell);
}

struct layout {
    int count;
    int widths[MOST_COLUMNS]; /* 0: dropped */
};

static int total_width(const struct layout *layout)
{
    int total = 0;
    for (int i = 0; i < layout->count; i++)
        total += layout->widths[i] ? layout->widths[i] + GAP : 0;
    return total;
}

/* Takes a cell from the widest text, while that is wider than `floor`. */
static void shorten(struct layout *layout, const struct tw_column *columns, int room, int floor)
{
    for (int excess = total_width(layout) - room; excess > 0;) {
        int widest = -1;
        for (int i = 0; i < layout->count; i++)
            if (columns[i].is_text &&
                (floor < SHORTEST_TEXT || columns[i].spare != TW_KEEP_WHOLE) &&
                layout->widths[i] > (widest < 0 ? floor : layout->widths[widest]))
                widest = i;
        if (widest < 0)
            return;
        layout->widths[widest]--;
        excess--;
    }
}

static struct layout lay_out(const struct tw_grid *grid, int room)
{
    struct layout whole = {0};
    for (; grid->columns[whole.count].title; whole.count++)
        whole.widths[whole.count] = width_of(grid->columns[whole.count].title);
    for (ptrdiff_t i = 0; whole.count > 0 && i < arrlen(grid->cells); i++) {
        int width = width_of(grid->cells[i]), *widest = &whole.widths[i % whole.count];
        *widest = width > *widest ? width : *widest;
    }
    for (;;) {
        struct layout layout = whole;
        shorten(&layout, grid->columns, room, SHORTEST_TEXT);
        int drop = -1;
        for (int i = 0; i < whole.count; i++)
            if (whole.widths[i] &&
                grid->columns[i].spare > (drop < 0 ? 0 : grid->columns[drop].spare))
                drop = i;
        if (total_width(&layout) <= room || drop < 0) {
            shorten(&layout, grid->columns, room, 4);
            return layout;
        }
        whole.widths[drop] = 0;
    }
}

/* The parameters of a C++ name, from their parenthesis on. NULL for other text. */
static const char *parameters_of(const char *text)
{
    struct tw_span stem = tw_name_stem(text);
    const char *list = stem.start + stem.length;
    return *list && stem.length && !strpbrk(list, ";=") ? list : NULL;
}

/* Gives up what tells least, until the text fits: the end of the parameters, all of them, and then
 * the words before the name of an OpenMP region. */
static char *abbreviated(const char *text, int room)
{
    static const char region[] = "omp parallel in ", cut[] = "..)";
    const char *list = parameters_of(text), *end = list ? list : strchr(text, '\0');
    int spare = room - width_between(text, end);
    if (list && spare > (int)strlen(cut)) {
        tw_put_printable(NULL, &list, strchr(list, '\0'), spare - (int)strlen(cut));
        return tw_format("%.*s%s", (int)(list - text), text, cut);
    }
    const char *words = spare < 0 ? strstr(text, region) : NULL;
    if (!words || words + strlen(region) > end)
        return tw_format("%.*s", (int)(end - text), text);
    const char *name = words + strlen(region);
    return tw_format("%.*somp %.*s", (int)(words - text), text, (int)(end - name), name);
}

/* Gives up outer scopes until the text fits, but not the last: ns::Vec::at becomes Vec::at. */
static const char *inner_scopes(const char *text, int room)
{
    for (const char *end; width_of(text) > room; text = end + 2) {
        end = text + strcspn(text, " (<:");
        if (end == text || strncmp(end, "::", 2) != 0 || !strstr(end + 2, "::"))
            break;
    }
    return text;
}

/* Text that is still too long loses its middle, since both ends of a name tell. Returns the width
 * that was printed. */
static int put_cell(FILE *out, const char *text, int room)
{
    int head = 0;
    char *shorter = width_of(text) > room ? abbreviated(text, room) : NULL;
    text = shorter ? inner_scopes(shorter, room) : text;
    const char *end = strchr(text, '\0');
    if (width_of(text) > room) {
        head = tw_put_printable(out, &text, end, (room - 2) * 3 / 5) + 2;
        fputs("..", out);
        room -= head;
        tw_put_printable(NULL, &text, end, width_of(text) - room);
    }
    int tail = tw_put_printable(out, &text, end, room);
    free(shorter);
    return head + tail;
}

static void put_row(const struct tw_terminal *terminal, const struct tw_grid *grid,
                    const struct layout *layout, char **cells)
{
    int owed = 0; /* spaces, which are not printed at the end of a line */
    for (int i = 0; i < layout->count; i++) {
        const char *cell = cells ? cells[i] : grid->columns[i].title;
        if (!layout->widths[i])
            continue;
        int slack = layout->widths[i] - width_of(cell);
        slack = slack > 0 ? slack : 0;
        owed += GAP + (grid->columns[i].is_text ? 0 : slack);
        if (*cell) {
            fprintf(terminal->out, "%*s", owed, "");
            slack = layout->widths[i] - put_cell(terminal->out, cell, layout->widths[i]);
            owed = 0;
        }
        owed += grid->columns[i].is_text ? slack : 0;
    }
}

void tw_grid_print(struct tw_grid *grid, const struct tw_terminal *terminal)
{
    struct layout layout = lay_out(grid, terminal->width);
    if (grid->cells) {
        set_style(terminal, TW_DIM);
        put_row(terminal, grid, &layout, NULL);
        set_style(terminal, TW_PLAIN);
        fputc('\n', terminal->out);
    }
    for (ptrdiff_t i = 0; i < arrlen(grid->cells); i += layout.count) {
        put_row(terminal, grid, &layout, &grid->cells[i]);
        fputc('\n', terminal->out);
    }
    tw_free_texts(grid->cells);
    grid->cells = NULL;
}

void tw_terminal_left_out(const struct tw_terminal *terminal, ptrdiff_t count)
{
    if (count > 0)
        tw_terminal_paragraph(
            terminal, TW_DIM, "  ",
            tw_format("and %s more; --top N shows more", tw_count((uint64_t)count).text));
}

void tw_grid_section(struct tw_grid *grid, const struct tw_terminal *terminal, const char *heading,
                     ptrdiff_t left_out)
{
    if (grid->cells)
        tw_terminal_heading(terminal, heading);
    tw_grid_print(grid, terminal);
    tw_terminal_left_out(terminal, left_out);
}
