"""Random parallel programs, each with one planted cause of waiting, or with none.

    generate.py SEED    prints that seed's program

A program repeats a step of a few phases. In a phase every party runs the same random tree of
functions, and then they all meet. One party is made late in one function.
"""
import random
import sys
from dataclasses import dataclass, field

MODELS = ("mpi", "openmp", "threads", "mixed")
REASONS = ("work", "blocked", "kernel", "no_cpu", "balanced")
BUILDS = ("hooks", "no hooks", "not rebuilt")

WAYS_TO_BE_LATE = {
    "work": ("compute",),
    "blocked": ("sleep_for", "await_input"),
    "kernel": ("fault_pages", "call_kernel"),
}

RING = "1, MPI_INT, (rank + {}) % RANKS, 0, MPI_COMM_WORLD"
TO_NEXT, FROM_PREVIOUS = "&sent, " + RING.format(1), "&received, " + RING.format("RANKS - 1")
MPI_MEETINGS = {
    "allreduce": "MPI_Allreduce(&sent, &received, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);",
    "barrier": "MPI_Barrier(MPI_COMM_WORLD);",
    "reduce and bcast": "MPI_Reduce(&sent, &received, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);"
                        " MPI_Bcast(&received, 1, MPI_INT, 0, MPI_COMM_WORLD);",
    "sendrecv": f"MPI_Sendrecv({TO_NEXT.rpartition(',')[0]}, {FROM_PREVIOUS}, MPI_STATUS_IGNORE);",
    "waitall": f"MPI_Irecv({FROM_PREVIOUS}, requests); MPI_Isend({TO_NEXT}, requests + 1);"
               " MPI_Waitall(2, requests, statuses);",
}
THREAD_MEETINGS = {
    "pthread barrier": "pthread_barrier_wait(&barrier);",
    "condition": "meet_on_condition(THREADS);",
}
# How each runs a phase. Only the first is called by all threads of a team.
OPENMP_PHASES = {
    "omp barrier": '{}(); _Pragma("omp barrier")',
    "omp regions": '_Pragma("omp parallel") {}();',
    "omp loops": '_Pragma("omp parallel for schedule(static)")'
                 " for (int i = 0; i < THREADS; i++) {}();",
}
# The declaration, how the late party takes it, how the others do, and how it is released.
LOCKS = {
    "mutex": ("pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER", "pthread_mutex_lock(&lock);",
              "pthread_mutex_lock(&lock);", "pthread_mutex_unlock(&lock);"),
    "rwlock": ("pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER",
               "pthread_rwlock_wrlock(&lock);", "pthread_rwlock_rdlock(&lock);",
               "pthread_rwlock_unlock(&lock);"),
    "critical": (None, '_Pragma("omp critical") {', '_Pragma("omp critical") {', "}"),
}

VERBS = "advect assemble balance filter gather integrate pack project refine smooth".split()
NOUNS = "atoms cells edges field fluxes grid halo matrix mesh residual".split()


@dataclass
class Program:
    seed: int
    model: str
    reason: str
    build: str
    compiler: str
    ranks: int  # 0 without MPI
    threads: int
    uses_openmp: bool
    late_party: int
    function: str = ""  # the planted one
    traits: list = field(default_factory=list)
    source: str = ""

    @property
    def parties(self):
        return max(1, self.ranks) * self.threads

    def __str__(self):
        return ", ".join([self.model, self.reason, self.build, self.compiler] + self.traits)


class Writer:
    def __init__(self, program, chance):
        self.program, self.chance = program, chance
        self.names = chance.sample([f"{verb}_{noun}" for verb in VERBS for noun in NOUNS], 40)
        self.globals, self.bodies = [], {}
        self.spread = chance.choice((0, 0.1, 0.3)) if program.reason == "balanced" else 0.03

    def pick(self, choices):
        choice = self.chance.choice(list(choices))
        self.program.traits.append(choice)
        return choice

    def function(self, body):
        name = self.names.pop()
        self.bodies[name] = body
        return name

    def tree(self, seconds, depth):
        """A function that takes that long, in its own code or in callees."""
        if depth == 0 or self.chance.random() < 0.3:
            return self.function([f"compute({seconds:.6f} * jitter({self.spread}));"])
        weights = [self.chance.uniform(1, 3) for _ in range(self.chance.randint(1, 3))]
        return self.function([self.tree(seconds * weight / sum(weights), depth - 1) + "();"
                              for weight in weights])

    def plant(self, phases, seconds):
        """Makes one party late. Returns what main runs between regions, if anything."""
        program = self.program
        late = f"{self.pick(WAYS_TO_BE_LATE[program.reason])}({seconds:.6f} * planted_factor);"
        only_late = f"if (party.number == {program.late_party}) "
        places = ["a function of its own", "a function that all call"]
        if program.threads > 1:
            places += ["holding a lock"] * 2
        if program.threads > 1 and {"omp regions", "omp loops"} & set(program.traits):
            places.append("between regions")
        place = self.pick(places)
        if place == "between regions":
            program.late_party -= program.late_party % program.threads
            program.function = self.function([late])
            return f"if (party.number == {program.late_party}) {program.function}();"
        if place == "holding a lock":
            self.plant_lock(self.bodies[self.chance.choice(phases)], late, only_late)
            return ""
        caller = self.bodies[self.chance.choice(list(self.bodies))]
        if place == "a function of its own":
            program.function = self.function([late])
            caller.append(f"{only_late}{program.function}();")
        else:
            program.function = self.function(["compute(0.001 * planted_factor);", only_late + late])
            caller.append(f"{program.function}();")
        return ""

    def plant_lock(self, phase, late, only_late):
        """The late party takes the lock as the phase begins, and the others a moment later."""
        kinds = [kind for kind in LOCKS if kind != "critical" or self.program.uses_openmp]
        declaration, take_long, take_briefly, release = LOCKS[self.pick(kinds)]
        self.globals += [declaration] if declaration else []
        self.program.function = self.function([take_long, late, release])
        brief = self.function([take_briefly, "EFFECT();", release])
        phase[:0] = [f"{only_late}{self.program.function}();", "else {", "compute(0.001);",
                     f"{brief}();", "}"]

    def phase_template(self):
        """How a phase is run, and how the parties meet after it."""
        program, template = self.program, "{}();"
        if program.uses_openmp:
            template = OPENMP_PHASES[self.pick(list(OPENMP_PHASES)[program.ranks > 0:])]
        elif not program.ranks:
            template += THREAD_MEETINGS[self.pick(THREAD_MEETINGS)]
        return template + (MPI_MEETINGS[self.pick(MPI_MEETINGS)] if program.ranks else "")

    def main(self, steps):
        program = self.program
        loop = f"for (int i = 0; i < {steps}; i++) step();"
        start = end = ""
        if program.ranks:
            self.globals += ["int sent, received", "MPI_Request requests[2]",
                             "MPI_Status statuses[2]"]
            start = ("int level; MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);"
                     " MPI_Comm_rank(MPI_COMM_WORLD, &rank); MPI_Barrier(MPI_COMM_WORLD);")
            end = "MPI_Finalize();"
        if program.uses_openmp:
            team = '_Pragma("omp parallel") '
            return [start, "omp_set_num_threads(THREADS);",
                    team + "party_place(rank * THREADS + omp_get_thread_num());",
                    team + "party_begin();",
                    team + loop if "omp barrier" in program.traits else loop,
                    team + "party_end();", end]
        if program.ranks:
            return [start, "party_place(rank);", "party_begin();", loop, "party_end();", end]
        self.globals.append("pthread_barrier_t barrier")
        self.bodies["worker"] = ["party_place((int)(long)number);",
                                 "pthread_barrier_wait(&barrier);", "party_begin();", loop,
                                 "party_end();", "return NULL;"]
        return ["pthread_t threads[THREADS];", "pthread_barrier_init(&barrier, NULL, THREADS);",
                "for (long i = 0; i < THREADS; i++) threads[i] = start_thread(worker, (void *)i);",
                "for (long i = 0; i < THREADS; i++) join_thread(threads[i]);"]

    def write(self):
        program, chance = self.program, self.chance
        template = self.phase_template()
        step_s, late_s, between = chance.uniform(0.008, 0.03), 0, ""
        if program.reason == "no_cpu":  # it strikes whatever runs, so one function is most of that
            phases = [self.tree(step_s, 0)]
            program.function, late_s = phases[0], step_s
        else:
            count = chance.randint(1, 3)
            phases = [self.function([self.tree(step_s / count, 2) + "();"]) for _ in range(count)]
        if program.reason in WAYS_TO_BE_LATE:
            late_s = step_s * chance.uniform(0.4, 1.2)
            between = self.plant(phases, late_s)
        self.bodies["step"] = [template.format(phase) for phase in phases] + [between]
        self.bodies["main"] = ["take_arguments(argv);"] + self.main(round(1 / (step_s + late_s)))
        heads = {name: f"KEEP static void {name}(void)" for name in self.bodies}
        heads.update(main="int main(int argc, char **argv)")
        if "worker" in heads:
            heads.update(worker="static void *worker(void *number)")
        lines = [f"/* {program} */", '#include "truth/planted.h"']
        lines += ["#include <mpi.h>"] * bool(program.ranks)
        lines += ["#include <omp.h>"] * program.uses_openmp
        lines += [f"enum {{ RANKS = {program.ranks}, THREADS = {program.threads} }};"]
        lines += [f"static {each};" for each in ["int rank"] + self.globals]
        lines += [head + ";" for head in heads.values()]
        for name, body in self.bodies.items():
            lines += ["", heads[name], "{"] + ["    " + line for line in body if line] + ["}"]
        return "\n".join(lines) + "\n"


def generate(seed, cpus):
    """Any 20 seeds in a row have every reason in every model, and any 60 in every build too."""
    chance = random.Random(seed)
    model, reason = MODELS[seed % len(MODELS)], REASONS[seed % len(REASONS)]
    parties = chance.randint(2, min(cpus, 4))
    ranks = {"mpi": parties, "mixed": chance.choice((1, 2) if parties < 4 else (2,))}.get(model, 0)
    threads = parties // max(1, ranks)
    program = Program(seed, model, reason, BUILDS[seed % len(BUILDS)],
                      chance.choice(("gcc", "clang")), ranks, threads,
                      uses_openmp=model in ("openmp", "mixed"),
                      late_party=chance.randrange(max(1, ranks) * threads))
    program.source = Writer(program, chance).write()
    return program


if __name__ == "__main__":
    print(generate(int(sys.argv[1]), cpus=2).source, end="")
