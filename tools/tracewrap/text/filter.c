#include <string.h>

#include "base/units.h"
#include "common/limits.h"
#include "common/names.h"
#include "text/reports.h"

/* About what timing one call costs. A shorter time is lost in the error of taking that out. */
static const double hooks_s = 30e-9;

static double seconds_per_call(const struct tw_function *function)
{
    return function->times.inclusive_s / (double)function->times.calls;
}

/* Under TRACE_BUDGET=unlimited nothing is retired, so the runtime's test is applied here as well.
 */
static bool is_too_short(const struct tw_model *model, const struct tw_function *function)
{
    const double negligible = 0.0001;
    double calls = (double)function->times.calls;
    return function->retired ||
           (function->kind == TW_KIND_FUNCTION && calls >= TW_RETIRE_FEWEST_CALLS &&
            seconds_per_call(function) < TW_RETIRE_LONG_CALL_NS / 1e9 &&
            calls * hooks_s > negligible * model->run.active_s);
}

/* A function that has no symbol, or was folded with others, has no name that a build would know. */
static bool can_be_listed(const struct tw_function *function)
{
    bool plain = function->name[0] != '[' && !strstr(function->name, "+0x") &&
                 !strstr(function->name, " or ");
    for (const char *c = function->name; *c; c++)
        plain &= (unsigned char)*c >= ' ' && *c != '\x7f';
    return plain;
}

void tw_report_filter(const struct tw_model *model, FILE *out)
{
    fputs("# Functions that are too short, and called too often, to be worth timing.\n"
          "# Samples still account for their time. Rebuild with\n"
          "#     TRACE_WRAP_FLAGS=--trace-filter=/full/path/of/this/file\n"
          "# Delete a line to keep timing that function, or add \"function NAME\" or\n"
          "# \"file PATH\".\n"
          "#\n"
          "# Names match whole. Those that the compiler cannot leave out exactly keep their\n"
          "# hooks, and are retired at their first call: a name that is part of another\n"
          "# (add, add_particles), one overload of several, names past a command line's\n"
          "# room, and all names under Clang or fentry.\n\n",
          out);
    TW_EACH (index, model->ranking) {
        const struct tw_function *function = &model->functions[*index];
        if (!is_too_short(model, function) || !can_be_listed(function))
            continue;
        fprintf(out, "function %-40s # ", function->name);
        const char *more = function->retired ? "+" : "";
        if (!function->times.calls)
            fputs("retired at its first call\n", out);
        else if (seconds_per_call(function) < hooks_s)
            fprintf(out, "%s%s calls, too short to time\n", tw_count(function->times.calls).text,
                    more);
        else
            fprintf(out, "%s%s calls of %s\n", tw_count(function->times.calls).text, more,
                    tw_seconds(seconds_per_call(function)).text);
        /* Nothing in the run says whether a Fortran procedure is internal or external. */
        if (function->file && tw_is_fortran(function->file) && !strpbrk(function->name, ":."))
            fprintf(out, "function %s_ # its symbol, if it is external\n", function->name);
    }
}
