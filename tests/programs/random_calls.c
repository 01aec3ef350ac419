/* A seeded random sequence of calls, regions, jumps and deep recursion, on an invented clock that
 * may also step back. Prints the report that a naive model expects, with times in nanoseconds:
 * "path NAME/NAME CALLS SELF" and "function NAME CALLS SELF INCLUSIVE".
 *
 * random_calls SEED STEPS, built against the runtime of tests/support/invented_clock. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <trace.h>
#include <unistd.h>

#include "support/work.h"

#define PLAIN __attribute__((no_instrument_function, noinline))

enum {
    FUNCTIONS = 4,
    REGIONS = 3,
    MAIN = FUNCTIONS + REGIONS,
    FOLDED,
    NAMES,
    UNFOLDED_DEPTH = 256,
    DEEPEST = 600,
    MOST_REGIONS = 6,
    MOST_NODES = 1 << 18,
};
static const char *const names[NAMES] = {"f0", "f1", "f2",   "f3",      "r0",
                                         "r1", "r2", "main", "[folded]"};

volatile uint64_t invented_time = 1ULL << 40;

/* The runtime's other clock keeps step, so that a tick is a nanosecond. */
PLAIN int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time =
        (struct timespec){(time_t)(invented_time / 1000000000), (long)(invented_time % 1000000000)};
    return 0;
}

/* ---- The model: a list of open names, and a tree that is searched from the root every time ----
 */

static struct totals {
    uint64_t calls, self, inclusive;
    int children[NAMES];
} nodes[MOST_NODES], functions[NAMES];
static int node_count = 1, open_names[2 * DEEPEST], depth;
static uint64_t latest = 1ULL << 40;

PLAIN static int child(int node, int name)
{
    if (!nodes[node].children[name])
        nodes[node].children[name] = node_count++;
    return nodes[node].children[name];
}

PLAIN static struct totals *current_node(void)
{
    if (depth > UNFOLDED_DEPTH)
        return &nodes[child(child(0, FOLDED), open_names[depth - 1])];
    int node = 0;
    for (int i = 0; i < depth; i++)
        node = child(node, open_names[i]);
    return &nodes[node];
}

/* Before each event. Time that runs backwards counts as standing still. */
PLAIN static void catch_up(void)
{
    if (invented_time <= latest)
        return;
    uint64_t time = invented_time - latest;
    latest = invented_time;
    current_node()->self += time;
    functions[open_names[depth - 1]].self += time;
    bool counted[NAMES] = {false};
    for (int i = 0; i < depth; i++) {
        functions[open_names[i]].inclusive += counted[open_names[i]] ? 0 : time;
        counted[open_names[i]] = true;
    }
}

PLAIN static void model_open(int name)
{
    catch_up();
    open_names[depth++] = name;
    current_node()->calls++;
    functions[name].calls++;
}

/* The place of the innermost open name from `low` up to `high`, or -1. */
PLAIN static int innermost(int low, int high)
{
    int place = depth - 1;
    while (place >= 0 && (open_names[place] < low || open_names[place] >= high))
        place--;
    return place;
}

PLAIN static void model_close(int place)
{
    catch_up();
    memmove(open_names + place, open_names + place + 1, (size_t)(--depth - place) * sizeof(int));
}

PLAIN static void print_paths(int node, char *path, size_t length)
{
    if (nodes[node].calls || nodes[node].self)
        printf("path %s %" PRIu64 " %" PRIu64 "\n", path + 1, nodes[node].calls, nodes[node].self);
    for (int name = 0; name < NAMES; name++)
        if (nodes[node].children[name])
            print_paths(nodes[node].children[name], path,
                        length + (size_t)sprintf(path + length, "/%s", names[name]));
}

/* ---- The program ---- */

static long steps_left;
static int calls_open, regions_open, dive;
static jmp_buf landings[DEEPEST + 1];

PLAIN static long pick(long choices)
{
    return lrand48() % choices;
}

/* The steps include those at which an event needs a longer form. */
PLAIN static void move_clock(void)
{
    static const int edges[] = {16, 30, 32};
    if (steps_left > 0 && pick(steps_left) == 0)
        invented_time = latest + (1ULL << edges[pick(3)]) - (uint64_t)pick(2);
    else if (pick(20) == 0)
        invented_time = latest - (uint64_t)pick(5000);
    else if (pick(4))
        invented_time += (uint64_t)pick(pick(10) ? 1000 : 100000);
}

PLAIN static void pop_region(void)
{
    int name = FUNCTIONS + (int)pick(REGIONS), place = innermost(name, name + 1);
    model_close(place >= 0 ? place : innermost(FUNCTIONS, MAIN));
    regions_open--;
    trace_pop(place >= 0 ? names[name] : NULL);
}

PLAIN static void push_region(void)
{
    int name = FUNCTIONS + (int)pick(REGIONS);
    model_open(name);
    regions_open++;
    trace_push(names[name]);
}

PLAIN static void jump(void)
{
    int target = (int)pick(calls_open);
    for (; calls_open > target; calls_open--)
        model_close(innermost(0, FUNCTIONS));
    longjmp(landings[target], 1);
}

static void act(void);

#define FUNCTION(name)                                                                             \
    KEEP static void name(void)                                                                    \
    {                                                                                              \
        act();                                                                                     \
    }
FUNCTION(f0)
FUNCTION(f1)
FUNCTION(f2)
FUNCTION(f3)

PLAIN static void call(void)
{
    static void (*const callees[FUNCTIONS])(void) = {f0, f1, f2, f3};
    int name = (int)pick(FUNCTIONS);
    model_open(name);
    calls_open++;
    callees[name]();
    model_close(innermost(0, FUNCTIONS));
    calls_open--;
}

/* Returns with the clock where the caller's exit hook will find it. */
PLAIN static void act(void)
{
    setjmp(landings[calls_open]);
    while (move_clock(), steps_left > 0) {
        long choice = dive > 0 ? 0 : pick(100);
        steps_left--;
        dive = dive > 0 ? dive - 1 : 0;
        if (choice < 38 && calls_open < DEEPEST)
            call();
        else if (choice < 46 && regions_open < MOST_REGIONS)
            push_region();
        else if (choice < 56 && regions_open > 0)
            pop_region();
        else if (choice == 56 && calls_open > 0)
            jump();
        else if (choice == 57 && pick(steps_left / 200 + 1) == 0)
            dive = 240 + (int)pick(60);
        else if (calls_open > 0)
            return;
    }
}

int main(int argc, char **argv)
{
    static char path[16 * UNFOLDED_DEPTH];
    if (argc != 3)
        return 1;
    srand48(strtol(argv[1], NULL, 10));
    steps_left = strtol(argv[2], NULL, 10);
    model_open(MAIN);
    act();
    while (regions_open > 0)
        pop_region();
    /* The counter's last reading may be from before the start. */
    invented_time = pick(2) ? latest + 1 : 1;
    catch_up();
    print_paths(0, path, 0);
    for (int name = 0; name <= MAIN; name++)
        if (functions[name].calls)
            printf("function %s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", names[name],
                   functions[name].calls, functions[name].self, functions[name].inclusive);

    return 0;
}
