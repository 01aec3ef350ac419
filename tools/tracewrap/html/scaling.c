/* The page of `tracewrap scaling --html`. It has no script. */
#include <math.h>

#include "base/units.h"
#include "html/html.h"

enum {
    CHART_WIDTH = 520,
    CHART_HEIGHT = 320,
    CHART_MARGIN = 44,
    MOST_LOSSES = 40
};

static void put_text(FILE *out, const char *text)
{
    for (; *text; text++)
        if (strchr("<>&\"", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
}

/* Takes over the text. */
static void put_element(FILE *out, const char *tag, const char *class_name, char *text)
{
    fprintf(out, "<%s class=\"%s\">", tag, class_name);
    put_text(out, text);
    fprintf(out, "</%s>", tag);
    free(text);
}

static void put_seconds(FILE *out, double seconds)
{
    put_element(out, "td", "number",
                isnan(seconds)
                    ? tw_format("-")
                    : tw_format("%s%s", seconds < 0 ? "-" : "", tw_seconds(fabs(seconds)).text));
}

/* Both axes are logarithmic, since sizes mostly double. */
struct chart {
    double most_workers, least_speedup, most_speedup;
};

static double x_of(struct chart chart, double ideal)
{
    return CHART_MARGIN + (CHART_WIDTH - 2 * CHART_MARGIN) * log(ideal) / log(chart.most_workers);
}

static double y_of(struct chart chart, double speedup)
{
    return CHART_HEIGHT - CHART_MARGIN -
           (CHART_HEIGHT - 1.5 * CHART_MARGIN) * log(speedup / chart.least_speedup) /
               log(chart.most_speedup / chart.least_speedup);
}

static void put_curve(FILE *out, const struct tw_scaling *scaling)
{
    double most = arrlast(scaling->sizes).ideal;
    struct chart chart = {most, 1, most};
    TW_EACH (run, scaling->runs) {
        chart.least_speedup = fmin(chart.least_speedup, run->speedup);
        chart.most_speedup = fmax(chart.most_speedup, run->speedup);
    }
    fprintf(out,
            "<section><h2>Speed-up</h2><svg id=\"curve\" viewBox=\"0 0 %d %d\" role=\"img\" "
            "aria-label=\"Speed-up by workers. The table of sizes has the numbers.\">\n"
            "<path class=\"ideal\" d=\"M%.1f %.1fL%.1f %.1f\"/><text x=\"%.1f\" y=\"%.1f\">ideal "
            "%.4g</text>\n"
            "<text x=\"%d\" y=\"%d\">ranks × threads, in all; both scales are "
            "logarithmic</text>\n<polyline points=\"",
            CHART_WIDTH, CHART_HEIGHT, x_of(chart, 1), y_of(chart, 1), x_of(chart, most),
            y_of(chart, most), x_of(chart, most), y_of(chart, most) - 8, most, CHART_WIDTH / 2,
            CHART_HEIGHT - 4);
    TW_EACH (size, scaling->sizes)
        fprintf(out, "%.1f,%.1f ", x_of(chart, size->ideal), y_of(chart, size->speedup));
    fputs("\"/>\n", out);
    TW_EACH (size, scaling->sizes) {
        double x = x_of(chart, size->ideal);
        fprintf(out, "<text x=\"%.1f\" y=\"%d\">%d</text><text x=\"%.1f\" y=\"%.1f\">%.2f</text>\n",
                x, CHART_HEIGHT - CHART_MARGIN / 2 + 4, size->runs->pop.workers, x + 20,
                y_of(chart, size->speedup) + 12, size->speedup);
        for (int i = 0; i < size->count; i++)
            fprintf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"/>", x,
                    y_of(chart, size->runs[i].speedup));
    }
    fputs("</svg></section>\n", out);
}

static void put_losses(FILE *out, const struct tw_scaling *scaling)
{
    double rest_s = scaling->lost_s;
    fputs("<section id=\"losses\" class=\"wide\"><h2>Wall time lost in the largest run, against "
          "perfect "
          "scaling</h2><table><tr><th class=\"number\">of the run<th class=\"number\">lost<th "
          "class=\"number\">noise<th>kind<th>function<th>\n",
          out);
    TW_EACH (loss, scaling->losses) {
        if (loss->kind == TW_LOSS_OTHER || loss - scaling->losses >= MOST_LOSSES)
            continue;
        struct tw_number share = tw_percent(fmax(0, loss->lost_s), arrlast(scaling->sizes).wall_s);
        fprintf(out,
                "<tr><td class=\"number\"><span class=\"meter\" style=\"--share: %s\">%s</span>",
                share.text, share.text);
        put_seconds(out, loss->lost_s);
        put_seconds(out, loss->noise_s);
        fprintf(out, "<td>%s", loss->lost_s < 0 ? "a gain" : tw_loss_kind_name(loss->kind));
        put_element(out, "td", "",
                    tw_name_and_line(tw_loss_name(loss),
                                     loss->function ? loss->function->file : NULL,
                                     loss->function ? loss->function->line : 0));
        put_element(out, "td", "dim", tw_loss_text(scaling, loss));
        rest_s -= loss->lost_s;
    }
    fputs("<tr><td>", out);
    put_seconds(out, rest_s);
    fputs("<td><td><td>all else<td><tr><td>", out);
    put_seconds(out, scaling->lost_s);
    fputs("<td><td><td>in all<td></table></section>\n", out);
}

static void put_sizes(FILE *out, const struct tw_scaling *scaling)
{
    struct tw_scaling_factor **factors = NULL;
    fputs("<section id=\"sizes\" class=\"table\"><h2>Sizes, and efficiency by the POP centre's "
          "definitions</h2><table><tr><th>",
          out);
    TW_EACH (size, scaling->sizes) {
        put_element(out, "th", "number", tw_size_text(&size->runs->pop));
        arrput(factors, tw_scaling_factors(size->runs, size->count));
    }
    fputs("<tr><td>wall time", out);
    TW_EACH (size, scaling->sizes)
        put_seconds(out, size->wall_s);
    fputs("<tr><td>its noise", out);
    TW_EACH (size, scaling->sizes)
        put_seconds(out, size->noise_s);
    fputs("<tr><td>speed-up", out);
    TW_EACH (size, scaling->sizes)
        put_element(out, "td", "number", tw_format("%.2f", size->speedup));
    for (int row = 0; factors && row < arrlen(factors[0]); row++) {
        bool applies = false;
        TW_EACH (each, factors)
            applies |= !isnan((*each)[row].value);
        if (applies)
            fprintf(out, "\n<tr><td style=\"padding-left: %dpx\">%s",
                    8 + 16 * factors[0][row].level, factors[0][row].title);
        TW_EACH (each, applies ? factors : NULL)
            put_element(out, "td", "number",
                        tw_format("%s", isnan((*each)[row].value)
                                            ? "-"
                                            : tw_percent((*each)[row].value, 1).text));
    }
    fputs("</table></section>\n", out);
    TW_EACH (each, factors)
        arrfree(*each);
    arrfree(factors);
}

void tw_scaling_html(const struct tw_scaling *scaling, FILE *out)
{
    tw_html_head(out);
    fputs("<header>", out);
    put_element(
        out, "h1", "",
        tw_format("%s: %s scaling", scaling->runs->program, scaling->is_weak ? "weak" : "strong"));
    fputs("</header>\n<main><section id=\"answer\">", out);
    put_element(out, "p", "", tw_scaling_text(scaling));
    TW_EACH (warning, scaling->warnings)
        put_element(out, "p", "alert", tw_format("%s", *warning));
    fputs("</section>\n<div class=\"columns\">", out);
    put_losses(out, scaling);
    put_curve(out, scaling);
    fputs("</div>\n", out);
    put_sizes(out, scaling);
    fputs("</main>\n</html>\n", out);
}
