#include "html/prescan.h"

#include "export/progress.h"
#include "html/samples.h"

enum {
    RECENT_CALLS = 4,
    MOST_SAMPLES_KEPT = 1 << 18 /* for one subject, shared among the threads */
};

/* When a thread was in the work that a subject blames for some waiting. */
struct blamed_work {
    struct tw_interval calls[RECENT_CALLS]; /* the latest; the replay may be a little ahead */
    unsigned count;
    struct sample {
        double at_s;
    } * samples; /* an array */
};

/* The search for one subject's place. */
struct place_search {
    const struct tw_html_subject *subject;
    struct tw_html_place *place;
    struct blamed_work *culprits; /* by thread; NULL unless it is about waiting */
    struct tw_html_place run;     /* of samples in a row, so far */
    int64_t last_sample;
};

struct scanner {
    const struct tw_export *export;
    const struct tw_html_choice *choice;
    struct tw_prescan prescan;
    struct place_search ***by_function; /* arrays of those that name it */
    struct place_search **for_waits;    /* an array */
    int64_t sample_number;
};

/* Cuts a stay down to the range. Returns whether any is left. */
static bool clip(const struct scanner *scanner, struct tw_interval *stay)
{
    stay->begin_s = fmax(stay->begin_s, scanner->export->from_s);
    stay->end_s = fmin(stay->end_s, scanner->export->to_s);
    return stay->begin_s <= stay->end_s && scanner->choice->threads[stay->thread] != TW_NONE;
}

static void cover(struct tw_prescan *prescan, const struct tw_interval *stay)
{
    prescan->from_s = fmin(prescan->from_s, stay->begin_s);
    prescan->to_s = fmax(prescan->to_s, stay->end_s);
}

static bool is_among(const int *numbers, int number)
{
    TW_EACH (each, numbers)
        if (*each == number)
            return true;
    return !numbers;
}

static bool is_blamed(const struct tw_model *model, const struct tw_html_subject *subject,
                      int thread)
{
    if (subject->thread != TW_NONE)
        return thread == subject->thread;
    return is_among(subject->ranks, tw_rank_of_thread(model, thread)) &&
           is_among(subject->threads, (int)model->threads[thread].number);
}

/* The better kind of evidence wins, then the right thread, then the weight. */
static void offer(struct place_search *search, struct tw_html_place place)
{
    const struct tw_html_place *best = search->place;
    int order = TW_ORDER(place.evidence, best->evidence);
    order = order ? order : TW_ORDER(place.is_blamed, best->is_blamed);
    if (order ? order > 0 : place.weight > best->weight)
        *search->place = place;
    search->place->margin_s = search->subject->margin_s;
}

/* ---- Samples ---- */

static void note_sample(struct scanner *scanner, struct place_search *search,
                        struct tw_interval moment)
{
    const struct tw_model *model = scanner->export->model;
    if (search->last_sample == scanner->sample_number) /* the function is recursive */
        return;
    if (search->last_sample != scanner->sample_number - 1)
        search->run =
            (struct tw_html_place){TW_HTML_SAMPLES, moment, TW_NONE,
                                   .is_blamed = is_blamed(model, search->subject, moment.thread)};
    search->last_sample = scanner->sample_number;
    search->run.stay.end_s = moment.end_s;
    search->run.weight = ++search->run.samples;
    if (!search->culprits)
        offer(search, search->run);
    else if (arrlen(search->culprits[moment.thread].samples) <
             MOST_SAMPLES_KEPT / scanner->choice->thread_count)
        arrput(search->culprits[moment.thread].samples, (struct sample){moment.end_s});
}

static void on_sample(void *context, int thread, int node, double at_s)
{
    struct scanner *scanner = context;
    const struct tw_model *model = scanner->export->model;
    struct tw_interval moment = {thread, node, at_s, at_s};
    scanner->sample_number++;
    if (node == TW_NONE)
        return;
    scanner->prescan.samples++;
    cover(&scanner->prescan, &moment);
    for (; node != TW_ROOT; node = model->nodes[node].parent) {
        int function = model->nodes[node].function;
        if (tw_is_fully_timed(&model->functions[function]))
            continue;
        TW_EACH (search, scanner->by_function[function])
            if ((*search)->subject->work == function)
                note_sample(scanner, *search, moment);
    }
}

/* ---- Calls ---- */

static void on_enter(void *context, int thread, int node, double at_s)
{
    struct scanner *scanner = context;
    int function = scanner->export->model->nodes[node].function;
    TW_EACH (search, scanner->by_function[function]) {
        const struct tw_html_subject *subject = (*search)->subject;
        if (!(*search)->culprits || subject->work != function ||
            (subject->work_node != TW_ROOT && subject->work_node != node))
            continue;
        struct blamed_work *culprit = &(*search)->culprits[thread];
        culprit->calls[culprit->count++ % RECENT_CALLS] =
            (struct tw_interval){thread, node, at_s, INFINITY};
    }
    tw_progress(at_s / scanner->export->model->run.wall_s);
}

static void end_culprit_call(struct blamed_work *culprit, const struct tw_interval *ended)
{
    for (struct tw_interval *call = culprit->calls; call < culprit->calls + RECENT_CALLS; call++)
        if (call->node == ended->node && call->end_s > ended->end_s)
            call->end_s = ended->end_s;
}

/* A subject that is about waiting makes do with the waiting call, if no wait is found in it. */
static bool is_shown_by_call(const struct tw_html_subject *subject, int node, int function)
{
    if (subject->call == TW_NONE)
        return true;
    return !subject->needs_culprit &&
           (subject->site == TW_NONE ? function == subject->call : node == subject->site);
}

static void on_exit_call(void *context, const struct tw_interval *whole)
{
    struct scanner *scanner = context;
    const struct tw_model *model = scanner->export->model;
    struct tw_interval stay = *whole;
    int function = model->nodes[stay.node].function;
    bool is_shown = clip(scanner, &stay);
    TW_EACH (search, scanner->by_function[function]) {
        const struct tw_html_subject *subject = (*search)->subject;
        double length_s = stay.end_s - stay.begin_s;
        if ((*search)->culprits)
            end_culprit_call(&(*search)->culprits[stay.thread], whole);
        if (is_shown && is_shown_by_call(subject, stay.node, function))
            offer(*search, (struct tw_html_place){
                               TW_HTML_CALL, stay, TW_NONE,
                               .is_blamed = is_blamed(model, subject, stay.thread),
                               .weight = subject->usual_s > 0 ? -fabs(length_s - subject->usual_s)
                                                              : length_s});
    }
    if (!is_shown)
        return;
    cover(&scanner->prescan, &stay);
    scanner->prescan.threads[stay.thread].changes += 2;
    scanner->prescan.events += 2;
}

/* ---- Waits ---- */

/* For how much of a wait the culprit is known to have been in the work that is blamed. */
static double explained_s(const struct tw_interval *wait, const struct blamed_work *culprit,
                          double period_s)
{
    double timed_s = 0;
    for (const struct tw_interval *call = culprit->calls; call < culprit->calls + RECENT_CALLS;
         call++)
        timed_s += fmax(0, fmin(call->end_s, wait->end_s) - fmax(call->begin_s, wait->begin_s));
    size_t samples = TW_COUNT_UP_TO(culprit->samples, at_s, wait->end_s) -
                     TW_COUNT_UP_TO(culprit->samples, at_s, wait->begin_s);
    return fmin(timed_s + (double)samples * period_s, wait->end_s - wait->begin_s);
}

static bool is_about(const struct tw_model *model, const struct tw_html_subject *subject, int node)
{
    if (subject->site != TW_NONE || node == TW_ROOT)
        return subject->site == node;
    return subject->in_like_calls
               ? tw_node_function(model, node)->kind == model->functions[subject->call].kind
               : model->nodes[node].function == subject->call;
}

static void on_wait(void *context, const struct tw_wait_interval *wait)
{
    struct scanner *scanner = context;
    const struct tw_model *model = scanner->export->model;
    struct tw_interval stay = wait->waiting;
    if (!clip(scanner, &stay))
        return;
    scanner->prescan.threads[stay.thread].waits++;
    if (wait->by_thread == TW_NONE || scanner->choice->threads[wait->by_thread] == TW_NONE)
        return;
    TW_EACH (search, scanner->for_waits) {
        const struct tw_html_subject *subject = (*search)->subject;
        if (!is_about(model, subject, stay.node))
            continue;
        int culprit = subject->thread == TW_NONE ? wait->by_thread : subject->thread;
        double work_s =
            explained_s(&stay, &(*search)->culprits[culprit], model->threads[culprit].period_s);
        /* Length only breaks ties: the longest wait is often the first, and has other causes. */
        if (work_s > 0 || !subject->needs_culprit)
            offer(*search,
                  (struct tw_html_place){TW_HTML_WAIT, stay, wait->by_thread,
                                         .is_blamed = is_blamed(model, subject, wait->by_thread),
                                         .weight = work_s + (stay.end_s - stay.begin_s) / 1000});
    }
}

/* ---- The rest ---- */

static void on_message(void *context, const struct tw_matched_message *message)
{
    struct scanner *scanner = context;
    struct tw_interval flight = {message->to_thread, TW_NONE, message->sent_s, message->received_s};
    if (clip(scanner, &flight)) {
        scanner->prescan.messages++;
        scanner->prescan.events += 2;
    }
}

static void on_launch(void *context, const struct tw_matched_launch *launch)
{
    struct tw_matched_message arrow = tw_html_arrow_of(launch);
    on_message(context, &arrow);
}

static void on_value(void *context, int thread, uint32_t label, double value, double at_s)
{
    struct scanner *scanner = context;
    struct tw_interval moment = {thread, TW_NONE, at_s, at_s};
    (void)label;
    (void)value;
    if (clip(scanner, &moment)) {
        cover(&scanner->prescan, &moment);
        scanner->prescan.events++;
    }
}

static void begin_search(struct scanner *scanner, struct place_search *search)
{
    const struct tw_html_subject *subject = search->subject;
    struct tw_interval step = subject->step;
    if (step.end_s > step.begin_s) {
        if (clip(scanner, &step))
            *search->place = (struct tw_html_place){TW_HTML_STEP, step, .by_thread = TW_NONE};
        return;
    }
    if (subject->work != TW_NONE)
        arrput(scanner->by_function[subject->work], search);
    if (subject->call == TW_NONE)
        return;
    if (subject->call != subject->work)
        arrput(scanner->by_function[subject->call], search);
    search->culprits =
        tw_zeroed(arrlenu(scanner->export->model->threads) + 1, sizeof *search->culprits);
    arrput(scanner->for_waits, search);
}

static void scan(struct scanner *scanner)
{
    const struct tw_model *model = scanner->export->model;
    tw_progress_stage("Scanning the timeline");
    for (int thread = 0; thread < arrlen(model->threads); thread++) {
        scanner->sample_number++; /* no run of samples goes on into another thread */
        if (scanner->choice->threads[thread] != TW_NONE)
            tw_html_each_sample(scanner->export, thread, on_sample, scanner);
    }
    tw_replay(model, &(struct tw_observer){scanner, on_enter, on_exit_call, on_value, on_message,
                                           .launch = on_launch, .wait = on_wait});
}

struct tw_prescan tw_html_prescan(const struct tw_export *export,
                                  const struct tw_html_choice *choice)
{
    const struct tw_model *model = export->model;
    size_t threads = arrlenu(model->threads), count = arrlenu(choice->subjects);
    struct place_search *searches = tw_zeroed(count + 1, sizeof *searches);
    struct scanner scanner = {
        export, choice,
        .prescan = {.from_s = INFINITY,
                    .to_s = -INFINITY,
                    .threads = tw_zeroed(threads + 1, sizeof(struct tw_thread_prescan)),
                    .places = tw_zeroed(count + 1, sizeof(struct tw_html_place))},
        .by_function = tw_zeroed(arrlenu(model->functions) + 1, sizeof(struct place_search **))};
    for (size_t i = 0; i < count; i++) {
        searches[i] =
            (struct place_search){&choice->subjects[i], .place = &scanner.prescan.places[i]};
        begin_search(&scanner, &searches[i]);
    }
    if (model->run.timeline_bytes && model->tracks)
        scan(&scanner);
    for (size_t i = 0; i < count; i++) {
        for (size_t thread = 0; searches[i].culprits && thread < threads; thread++)
            arrfree(searches[i].culprits[thread].samples);
        free(searches[i].culprits);
    }
    for (ptrdiff_t i = 0; i < arrlen(model->functions); i++)
        arrfree(scanner.by_function[i]);
    free(scanner.by_function);
    arrfree(scanner.for_waits);
    free(searches);
    return scanner.prescan;
}
