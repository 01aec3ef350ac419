#include "analysis/pop.h"

#include <math.h>

#include "profile/tracks.h"

/* One rank's threads, or a lone process's. */
struct pop_team {
    const struct tw_profile_thread *first, *end; /* the first is the main one */
    int threads;
    double useful_s, most_useful_s;
};

/* While a thread waits for its device, the device does that thread's work. */
static double useful_time(const struct tw_profile_thread *thread)
{
    return fmax(0, thread->time_s - thread->wait_s + thread->waiting_s[TW_KIND_DEVICE]);
}

/* A library's helper sleeps for all its life. So may the workers of a program that waits for
 * devices or files, but somebody joins those. */
static bool is_worker(const struct tw_model *model, const struct pop_team *team,
                      const struct tw_profile_thread *thread)
{
    const struct tw_track *tracks = model->tracks->tracks;
    if (!tw_is_program_thread(thread))
        return false;
    if (thread->waiting_s[TW_KIND_BARRIER] > 0)
        return true;
    double cpu_s = fmax(thread->cpu_s, thread->sampled_s);
    bool is_joined = tracks[team->first - model->threads].joining_s > useful_time(thread) / 2 &&
                     tracks[thread - model->threads].end;
    return useful_time(thread) > model->run.wall_s / 100 &&
           (is_joined || cpu_s > useful_time(thread) / 50);
}

/* The most workers that were alive at once. */
static int count_at_once(const struct tw_model *model, const int *workers)
{
    struct life_event {
        uint64_t at;
        int change;
    } *events = NULL;
    TW_EACH (index, workers) {
        const struct tw_track *track = &model->tracks->tracks[*index];
        arrput(events, ((struct life_event){track->start, 1}));
        arrput(events, ((struct life_event){track->end ? track->end : UINT64_MAX, -1}));
    }
    TW_SORT(events, tw_compare_words);
    int alive = 0, most = 0;
    TW_EACH (event, events) {
        alive += event->change;
        most = alive > most ? alive : most;
    }
    arrfree(events);
    return most;
}

/* Whether the main thread is one of the team, and does not just work before and after it. */
static bool works_along(const struct tw_model *model, const struct pop_team *team)
{
    const struct tw_profile_thread *main = team->first;
    double idle_s =
        fmax(main->waiting_s[TW_KIND_WAIT], model->tracks->tracks[main - model->threads].joining_s);
    return model->openmp.regions || main->waiting_s[TW_KIND_BARRIER] > 0 ||
           idle_s < 0.9 * team->most_useful_s;
}

static void measure_team(const struct tw_model *model, struct pop_team *team)
{
    int *workers = NULL;
    for (const struct tw_profile_thread *thread = team->first + 1; thread < team->end; thread++) {
        if (!is_worker(model, team, thread))
            continue;
        arrput(workers, (int)(thread - model->threads));
        team->useful_s += useful_time(thread);
        team->most_useful_s = fmax(team->most_useful_s, useful_time(thread));
    }
    double main_s = useful_time(team->first);
    bool is_member = !workers || works_along(model, team);
    team->threads = count_at_once(model, workers) + is_member;
    team->useful_s += main_s;
    team->most_useful_s =
        is_member ? fmax(team->most_useful_s, main_s) : team->most_useful_s + main_s;
    /* Threads that follow one another each have only a part of a worker's time. */
    team->most_useful_s = fmax(team->most_useful_s, team->useful_s / team->threads);
    arrfree(workers);
}

static struct tw_pop_factors factors(double mean_s, double most_s, double runtime_s)
{
    return (struct tw_pop_factors){most_s > 0 ? mean_s / most_s : 1,
                                   runtime_s > 0 ? fmin(1, most_s / runtime_s) : 1};
}

struct tw_pop tw_find_pop(const struct tw_model *model)
{
    struct tw_pop pop = {.has_mpi = model->run.ranks > 0, .serialisation = NAN, .transfer = NAN};
    double most_useful_s = 0, outside_s = 0;
    if (!model->threads)
        return pop;
    const struct tw_profile_thread *end = model->threads + arrlen(model->threads);
    for (struct pop_team team = {.first = model->threads}; team.first < end;
         team = (struct pop_team){.first = team.end}) {
        for (team.end = team.first; team.end < end && team.end->process == team.first->process;)
            team.end++;
        if (model->run.ranks && !tw_is_a_rank(&model->processes[team.first->process]))
            continue;
        measure_team(model, &team);
        double own_s = fmax(0, team.first->time_s - team.first->waiting_s[TW_KIND_MPI]);
        pop.ranks++;
        pop.workers += team.threads;
        pop.useful_s += team.useful_s;
        most_useful_s = fmax(most_useful_s, team.most_useful_s);
        outside_s += own_s;
        pop.most_outside_mpi_s = fmax(pop.most_outside_mpi_s, own_s);
        pop.runtime_s =
            fmax(pop.runtime_s, team.first->time_s -
                                    model->tracks->tracks[team.first - model->threads].starting_s);
    }
    if (!pop.ranks)
        return pop;
    pop.all = factors(pop.useful_s / pop.workers, most_useful_s, pop.runtime_s);
    pop.mpi = factors(outside_s / pop.ranks, pop.most_outside_mpi_s, pop.runtime_s);
    pop.openmp = (struct tw_pop_factors){pop.all.load_balance / pop.mpi.load_balance,
                                         pop.all.communication / pop.mpi.communication};
    return pop;
}
