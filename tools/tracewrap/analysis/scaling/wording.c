/* The words that the text, the JSON and the page share. */
#include <math.h>

#include "analysis/scaling/scaling.h"
#include "base/units.h"
#include "output/format.h"

const char *tw_loss_kind_name(enum tw_loss_kind kind)
{
    static const char *const names[TW_LOSS_KINDS] = {"serial", "imbalance", "communication",
                                                     "device", "more_work", "slower_work",
                                                     "no_cpu", "other"};
    return names[kind];
}

char *tw_size_text(const struct tw_pop *pop)
{
    struct tw_number threads = tw_counted((uint64_t)tw_threads_of_each(pop), "thread");
    struct tw_number ranks = tw_counted((uint64_t)pop->ranks, pop->has_mpi ? "rank" : "process");
    if (pop->workers == pop->ranks && (pop->has_mpi || pop->ranks > 1))
        return tw_format("%s", ranks.text);
    return pop->has_mpi || pop->ranks > 1 ? tw_format("%s of %s", ranks.text, threads.text)
                                          : tw_format("%s", threads.text);
}

const char *tw_loss_name(const struct tw_scaling_loss *loss)
{
    return loss->function                 ? loss->function->brief_name
           : loss->kind == TW_LOSS_NO_CPU ? "[no CPU]"
                                          : "[all else]";
}

static char *growth_text(const struct tw_scaling *scaling, const struct tw_scaling_loss *loss)
{
    const struct tw_size *largest = &arrlast(scaling->sizes);
    const char *workers = largest->runs->pop.ranks > scaling->runs->pop.ranks ? "ranks" : "threads";
    if (!isfinite(loss->growth))
        return tw_format("which the smallest run does not have");
    if (loss->kind == TW_LOSS_SLOWER_WORK)
        return tw_format("which takes %.2g times as long %s", loss->growth,
                         scaling->is_weak ? "for each worker" : "in all");
    if (scaling->is_weak || loss->growth > 1.2 * largest->ideal)
        return tw_format("which grows with the %s", workers);
    return tw_format("whose time hardly falls with more %s", workers);
}

char *tw_loss_text(const struct tw_scaling *scaling, const struct tw_scaling_loss *loss)
{
    const struct tw_pop *pop = &arrlast(scaling->runs).pop;
    int rank = loss->function && pop->ranks > 1 ? loss->function->rank : -1;
    if (loss->lost_s < 0 && loss->function)
        return tw_format("which scales better than that, or now overlaps other work");
    switch (loss->kind) {
    case TW_LOSS_SERIAL:
        return rank >= 0                    ? tw_format("which only rank %d runs", rank)
               : pop->workers == pop->ranks ? tw_format("which one rank runs at a time")
               : pop->ranks > 1             ? tw_format("which one thread of a rank runs at a time")
                                            : tw_format("which one thread runs at a time");
    case TW_LOSS_IMBALANCE:
        return tw_format("whose work is spread unevenly");
    case TW_LOSS_COMMUNICATION:
        return tw_format(loss->function && strcmp(loss->function->name, TW_OPENMP_IDLE) == 0
                             ? "which is the time that threads take to wake"
                             : "as its own cost, when nobody is late");
    case TW_LOSS_DEVICE:
        return tw_format(loss->function && strcmp(loss->function->name, TW_LATENCY_NAME) == 0
                             ? "which is the time that a device takes to begin its commands"
                             : "as its own cost, beyond the commands that it waits for");
    case TW_LOSS_NO_CPU:
        return tw_format("which is not the program's doing");
    case TW_LOSS_OTHER:
        return tw_format("in parts too small to list");
    default:
        return growth_text(scaling, loss);
    }
}

char *tw_scaling_text(const struct tw_scaling *scaling)
{
    enum {
        MOST_NAMED = 3
    };
    const struct tw_size *largest = &arrlast(scaling->sizes);
    char *from = tw_size_text(&scaling->runs->pop), *to = tw_size_text(&largest->runs->pop);
    char *text = tw_format("From %s to %s the %sspeed-up is %.3g, of an ideal %.3g.", from, to,
                           scaling->is_weak ? "scaled " : "", largest->speedup, largest->ideal);
    free(from);
    free(to);
    if (scaling->lost_s < largest->wall_s / 50 || scaling->lost_s < 2 * largest->noise_s) {
        tw_append(&text, " Nothing is lost%s.",
                  scaling->lost_s > 0 ? " that stands out from the noise" : "");
        return text;
    }
    int named = 0;
    TW_EACH (loss, scaling->losses) {
        if (named == MOST_NAMED || loss->lost_s < scaling->lost_s / 10 ||
            loss->kind == TW_LOSS_OTHER)
            continue;
        char *words = tw_loss_text(scaling, loss);
        tw_append(&text, "%s %s%s to %s, %s", named ? ";" : "", tw_seconds(loss->lost_s).text,
                  named ? "" : " are lost",
                  loss->function ? loss->function->brief_name : "a lack of CPUs", words);
        named++;
        free(words);
    }
    tw_append(&text, named ? "." : " The loss is spread over many functions.");
    return text;
}

static struct tw_scaling_factor *factors_of(const struct tw_scaled_run *run)
{
    const struct tw_pop *pop = &run->pop;
    double parallel = tw_pop_product(pop->all), if_hybrid = tw_is_hybrid(pop) ? 1 : NAN;
    const struct tw_scaling_factor factors[] = {
        {"global", "global efficiency", 0, parallel * run->computation_scaling},
        {"computation_scaling", "computation scaling", 1, run->computation_scaling},
        {"parallel", "parallel efficiency", 1, parallel},
        {"load_balance", "load balance", 2, pop->all.load_balance},
        {"communication", "communication", 2, pop->all.communication},
        {"mpi_parallel", "MPI", 2, if_hybrid * tw_pop_product(pop->mpi)},
        {"mpi_load_balance", "load balance", 3, if_hybrid * pop->mpi.load_balance},
        {"mpi_communication", "communication", 3, if_hybrid * pop->mpi.communication},
        {"serialisation", "serialisation", 4, pop->serialisation},
        {"transfer", "transfer", 4, pop->transfer},
        {"openmp_parallel", "OpenMP or threads", 2, if_hybrid * tw_pop_product(pop->openmp)},
        {"openmp_load_balance", "load balance", 3, if_hybrid * pop->openmp.load_balance},
        {"openmp_communication", "communication", 3, if_hybrid * pop->openmp.communication},
    };
    return TW_COPY(factors, sizeof factors / sizeof *factors);
}

struct tw_scaling_factor *tw_scaling_factors(const struct tw_scaled_run *runs, int count)
{
    struct tw_scaling_factor *means = factors_of(runs);
    for (int i = 1; i < count; i++) {
        struct tw_scaling_factor *more = factors_of(&runs[i]);
        TW_EACH (mean, means)
            mean->value += (more[mean - means].value - mean->value) / (i + 1);
        arrfree(more);
    }
    return means;
}
