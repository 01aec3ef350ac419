/* Puts the page together from its sources and the run's data. docs/viewing.md describes it. */
#include "html/html.h"

enum {
    PROFILE_ROOM = 3000 * 1000,
    TIMELINE_ROOM = 6500 * 1000
};

/* In the order in which they run. */
#define SCRIPTS(X)                                                                                 \
    X("data.js")                                                                                   \
    X("units.js")                                                                                  \
    X("names.js")                                                                                  \
    X("view_state.js")                                                                             \
    X("widgets.js")                                                                                \
    X("colours.js")                                                                                \
    X("canvas.js")                                                                                 \
    X("table.js")                                                                                  \
    X("places.js")                                                                                 \
    X("functions.js")                                                                              \
    X("source.js")                                                                                 \
    X("frames.js")                                                                                 \
    X("flame.js")                                                                                  \
    X("search.js")                                                                                 \
    X("track.js")                                                                                  \
    X("lane.js")                                                                                   \
    X("timeline_calls.js")                                                                         \
    X("timeline_links.js")                                                                         \
    X("timeline_series.js")                                                                        \
    X("timeline_view.js")                                                                          \
    X("timeline_words.js")                                                                         \
    X("timeline.js")                                                                               \
    X("over_time.js")                                                                              \
    X("findings.js")                                                                               \
    X("balance.js")                                                                                \
    X("heat_map.js")                                                                               \
    X("tables.js")                                                                                 \
    X("devices.js")                                                                                \
    X("main.js")

#define SOURCE(file) ".incbin \"tools/tracewrap/html/" file "\"\n"
#define EMBED(name, sources)                                                                       \
    __asm__(".pushsection .rodata\n.globl " #name "\n" #name ":\n" sources                         \
            ".byte 0\n.popsection");                                                               \
    extern const char name[]

EMBED(tw_html_style, SOURCE("page.css"));
EMBED(tw_html_body, SOURCE("page.html"));
EMBED(tw_html_script, SCRIPTS(SOURCE));

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>tracewrap</title>\n";

void tw_html_head(FILE *out)
{
    fprintf(out, "%s<style>\n%s</style>\n", head, tw_html_style);
}

void tw_export_html(const struct tw_export *export)
{
    struct tw_html_choice choice;
    struct tw_finding *findings = tw_find(export->model);
    char *profile = tw_html_profile(export, findings, PROFILE_ROOM, &choice);
    char *timeline = tw_html_timeline(export, TIMELINE_ROOM, &choice);
    tw_html_head(export->out);
    fprintf(export->out,
            "%s<script id=\"profile-data\" type=\"application/json\">%s</script>\n"
            "<script id=\"timeline-data\" type=\"application/json\">%s</script>\n"
            "<script>\n%s</script>\n</html>\n",
            tw_html_body, profile, timeline, tw_html_script);
    free(profile);
    free(timeline);
    free(choice.nodes);
    free(choice.threads);
    arrfree(choice.subjects);
    tw_findings_free(findings);
}
