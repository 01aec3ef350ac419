"""Holds tracewrap's first finding and what-if to the truth of generate.py's programs.

Each miss is printed.
"""
import argparse
import contextlib
import json
import os
import pathlib
import subprocess
import sys
import tempfile

from generate import generate

TESTS = pathlib.Path(__file__).resolve().parent.parent
CPUS = sorted(os.sched_getaffinity(0))
MPIRUN = ("mpirun.openmpi --allow-run-as-root --bind-to none --host localhost:4 --mca pml ob1"
          " --mca btl self,vader --mca btl_vader_single_copy_mechanism none"
          " --mca oob_tcp_if_include lo").split()

LEAST_SCORE = 0.95
TIME_TOLERANCE, WHAT_IF_TOLERANCE = 0.10, 0.05
MOST_DISTURBANCE, MOST_RUNS = 0.03, 4


class Disturbed(Exception):
    """Something else had a program's CPUs, so the planted cause was not the only one."""


class Trial:
    def __init__(self, program, directory, with_times):
        self.program, self.directory, self.with_times = program, directory, with_times

    def call(self, *words, **settings):
        environment = dict(os.environ, OMPI_CC=self.program.compiler, **settings)
        return subprocess.run([str(word) for word in words], cwd=self.directory, env=environment,
                              check=True, stdout=subprocess.PIPE, text=True, timeout=120).stdout

    def build(self):
        program = self.program
        (self.directory / "program.c").write_text(program.source)
        wrapper = {"hooks": ["tcc-wrap"], "no hooks": ["tcc-wrap", "--trace-hooks=none"]}
        self.call(*wrapper.get(program.build, []),
                  "mpicc.openmpi" if program.ranks else program.compiler, "-O2", "-g",
                  "-fopenmp" if program.uses_openmp else "-pthread", "-D_GNU_SOURCE", f"-I{TESTS}",
                  "program.c", "-o", "program")

    @contextlib.contextmanager
    def rival(self):
        """For no_cpu, another process on the late party's CPU."""
        if self.program.reason != "no_cpu":
            yield
            return
        with subprocess.Popen(["taskset", "-c", str(CPUS[self.program.late_party]), "sh", "-c",
                               "while :; do :; done"]) as process:
            try:
                yield
            finally:
                process.kill()

    def run(self, output, factor):
        """What each party measured. The program, not the report, says if a run is to be used."""
        program = self.program
        command = MPIRUN + ["-n", program.ranks] if program.ranks else []
        command += ["tracewrap", "run"] if program.build == "not rebuilt" else []
        starved = program.late_party if program.reason == "no_cpu" else None
        for _ in range(MOST_RUNS):
            with self.rival():
                lines = self.call(*command, "./program", factor, *CPUS[:program.parties],
                                  TRACE_OUTPUT=output).splitlines()
            parties = {party["party"]: party for party in map(json.loads, lines)}
            if all(party["away_s"] < MOST_DISTURBANCE * party["loop_s"]
                   for number, party in parties.items() if number != starved):
                return parties
        raise Disturbed

    def report(self, *options):
        return json.loads(self.call("tracewrap", "report", "--json", *options, "as_planted"))

    def misses_in_finding(self, report, parties):
        program, late = self.program, parties[self.program.late_party]
        if not report["findings"]:
            return ["no finding"]
        finding = report["findings"][0]
        wanted = {"function": program.function, "reason": program.reason}
        if program.ranks > 1:
            wanted["ranks"] = [program.late_party // program.threads]
        else:
            wanted["threads"] = [thread["thread"] for thread in report["threads"]
                                 if thread["tid"] == late["tid"]]
        misses = [f"{key} is {finding.get(key)}, not {value}" for key, value in wanted.items()
                  if finding.get(key) != value]
        waited_s = sum(party["loop_s"] - party["busy_s"] for party in parties.values()
                       if party is not late)
        if self.with_times and abs(finding["time_s"] / waited_s - 1) > TIME_TOLERANCE:
            misses.append(f"time_s is {finding['time_s']:.3f}, not {waited_s:.3f}")
        return misses + [f"in: {finding['text']}"] if misses else []

    def misses_in_what_if(self, parties):
        """Only the loop is compared, since starting MPI takes a long and varying time."""
        try:
            what_if = self.report("--what-if", f"{self.program.function}=25%")["what_if"]
        except subprocess.CalledProcessError:
            return ["refused"]
        predicted_s = parties[0]["loop_s"] - (what_if["wall_s"] - what_if["predicted_wall_s"])
        real_s = self.run("changed", 0.25)[0]["loop_s"]
        if abs(predicted_s / real_s - 1) > WHAT_IF_TOLERANCE:
            return [f"predicted {predicted_s:.3f} s, and it took {real_s:.3f} s"]
        return []

    def misses(self):
        """By what was checked."""
        self.build()
        parties = self.run("as_planted", 1)
        report = self.report()
        if self.program.reason == "balanced":
            return {"no one blamed": [finding["text"] for finding in report["findings"]
                                      if finding.get("ranks") or finding.get("threads")]}
        misses = {"first finding": self.misses_in_finding(report, parties)}
        if self.with_times and self.program.reason != "no_cpu":
            misses["what-if"] = self.misses_in_what_if(parties)
        return misses


def score(seeds, top, with_times):
    results, disturbed = {}, 0
    for seed in seeds:
        program = generate(seed, len(CPUS))
        (top / str(seed)).mkdir(parents=True)
        try:
            checks = Trial(program, top / str(seed), with_times).misses()
        except Disturbed:
            disturbed += 1
            continue
        for check, misses in checks.items():
            results.setdefault(check, []).append(not misses)
            if misses:
                print(f"seed {seed} ({program}): {check}: " + "; ".join(misses), flush=True)
    for check, passes in results.items():
        print(f"{check}: {sum(passes)} of {len(passes)}")
    if disturbed:
        print(f"not scored, since other work had their CPUs: {disturbed} of {len(seeds)}")
    if 2 * disturbed > len(seeds):
        print("skipped: the machine is too busy for a score")
        return True
    return all(results.pop("no one blamed", [])) and all(
        sum(passes) >= int(LEAST_SCORE * len(passes)) for passes in results.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=pathlib.Path)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("keep", nargs="?", help="where to leave the programs and their runs")
    parser.add_argument("--no-times", action="store_true",
                        help="check only the function, the party and the reason")
    options = parser.parse_args()
    if len(CPUS) < 2:
        print("skipped: the programs need two CPUs")
        return True
    os.environ["PATH"] = f"{options.build.resolve()}/bin:{os.environ['PATH']}"
    os.environ["HWLOC_PLUGINS_PATH"] = os.devnull  # they would load GPU drivers
    with tempfile.TemporaryDirectory() as scratch:
        return score(range(options.first_seed, options.first_seed + options.count),
                     pathlib.Path(options.keep or scratch), not options.no_times)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
