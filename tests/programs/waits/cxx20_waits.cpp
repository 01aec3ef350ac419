// The main thread waits in each of C++20's ways, for a thread that is late in a function of its
// own.
#include <atomic>
#include <barrier>
#include <chrono>
#include <fstream>
#include <latch>
#include <semaphore>
#include <thread>

#include "support/work.h"

static std::barrier<> barrier(2);
static std::latch latch(1);
static std::counting_semaphore<> semaphore(0), timed(0);
static std::atomic<int> word;
static std::atomic<bool> flag;

// How long this thread has waited for a CPU. The library yields a few times before it waits.
UNHOOKED double run_delay()
{
    double running_ns = 0, waiting_ns = 0;
    std::ifstream("/proc/thread-self/schedstat") >> running_ns >> waiting_ns;
    return waiting_ns / 1e9;
}

// On a busy machine, that yielding alone can outlast any lateness that is fixed beforehand.
UNHOOKED void await_sleep_of_main(const volatile bool *has_begun)
{
    for (char state = 'R'; state != 'S'; nap(0.001)) {
        FILE *status = *has_begun ? fopen("/proc/self/stat", "r") : nullptr;
        if (status && (fscanf(status, "%*d %*s %c", &state) != 1 || fclose(status) != 0))
            abort();
    }
}

#define WAY(name, waiting, waking)                                                                 \
    static volatile bool in_##name;                                                                \
    KEEP static void await_##name()                                                                \
    {                                                                                              \
        double start = now(), delay = run_delay();                                                 \
        in_##name = true;                                                                          \
        waiting;                                                                                   \
        tell(#name, now() - start);                                                                \
        tell(#name "_delay", run_delay() - delay);                                                 \
    }                                                                                              \
    KEEP static void late_for_##name()                                                             \
    {                                                                                              \
        await_sleep_of_main(&in_##name);                                                           \
        nap(0.1);                                                                                  \
    }                                                                                              \
    KEEP static void end_##name()                                                                  \
    {                                                                                              \
        late_for_##name();                                                                         \
        waking;                                                                                    \
    }

WAY(barrier, barrier.arrive_and_wait(), barrier.arrive_and_wait())
WAY(latch, latch.wait(), latch.count_down())
WAY(semaphore, semaphore.acquire(), semaphore.release())
WAY(timed, (void)timed.try_acquire_for(std::chrono::seconds(60)), timed.release())
WAY(word, word.wait(0), (word = 1, word.notify_one()))
WAY(flag, flag.wait(false), (flag = true, flag.notify_all()))

int main()
{
    std::thread other([] {
        end_barrier();
        end_latch();
        end_semaphore();
        end_timed();
        end_word();
        end_flag();
    });
    await_barrier();
    await_latch();
    await_semaphore();
    await_timed();
    await_word();
    await_flag();
    other.join();
}
