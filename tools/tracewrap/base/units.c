#include "base/units.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/containers.h"
#include "base/strings.h"

/* Three significant digits, or more before the point. */
static struct tw_number with_unit(double value, const char *unit)
{
    struct tw_number number;
    int decimals = value >= 99.95 || value == 0 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(number.text, sizeof number.text, "%.*f %s", decimals, value, unit);
    return number;
}

struct tw_number tw_seconds(double seconds)
{
    if (seconds >= 0.9995 || seconds == 0)
        return with_unit(seconds, "s");
    if (seconds >= 0.9995e-3)
        return with_unit(seconds * 1e3, "ms");
    return seconds >= 0.9995e-6 ? with_unit(seconds * 1e6, "us") : with_unit(seconds * 1e9, "ns");
}

struct tw_number tw_bytes(double bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB"};
    struct tw_number number;
    snprintf(number.text, sizeof number.text, "%.0f B", bytes);
    for (size_t i = 0; i < sizeof units / sizeof *units && bytes >= 1024; i++) {
        bytes /= 1024;
        number = with_unit(bytes, units[i]);
    }
    return number;
}

struct tw_number tw_count(uint64_t count)
{
    struct tw_number number = {{0}};
    char digits[24], *out = number.text;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return number;
}

struct tw_number tw_percent(double part, double whole)
{
    struct tw_number number;
    double percent = whole > 0 ? 100 * part / whole : 0;
    snprintf(number.text, sizeof number.text, "%.*f%%", percent < 9.95, percent);
    return number;
}

static const char *plural_ending(const char *noun)
{
    const char *end = strchr(noun, '\0');
    return end[-1] == 's' || (end - noun > 1 && strcmp(end - 2, "ch") == 0) ? "es" : "s";
}

struct tw_number tw_counted(uint64_t count, const char *noun)
{
    struct tw_number number = tw_count(count);
    size_t length = strlen(number.text);
    const char *ending = count == 1 ? "" : plural_ending(noun);
    snprintf(number.text + length, sizeof number.text - length, " %s%s", noun, ending);
    return number;
}

/* Sorts the numbers, and names up to `most` ranges of them. Returns how many numbers are left. */
static int list_ranges(char **text, const char *noun, int *numbers, const char *comma, int most)
{
    TW_SORT(numbers, tw_compare_ints);
    ptrdiff_t count = arrlen(numbers), at = 0;
    bool several = count > 0 && numbers[0] != numbers[count - 1];
    *text = tw_format("%s%s", noun, several ? plural_ending(noun) : "");
    for (int ranges = 0; at < count && ranges < most; ranges++) {
        int first = numbers[at], last = first;
        while (at < count && (int64_t)numbers[at] - last <= 1)
            last = numbers[at++];
        tw_append(text, first == last ? "%s%d" : "%s%d-%d", ranges ? comma : " ", first, last);
    }
    int left = 0;
    for (; at < count; at++)
        left += numbers[at] != numbers[at - 1];
    return left;
}

char *tw_numbered(const char *noun, int *numbers)
{
    char *text;
    if (list_ranges(&text, noun, numbers, ",", 8))
        tw_append(&text, ",...");
    return text;
}

char *tw_ranks_text(int *ranks)
{
    char *text;
    int left = list_ranges(&text, "rank", ranks, ", ", 6);
    if (left)
        tw_append(&text, " and %d more", left);
    return text;
}
