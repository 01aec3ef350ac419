// A generator that is resumed five times, and a long chain of awaits. Each of those hands control
// on by a tail call, without which the stack overflows.
#include <coroutine>
#include <cstdio>

struct Job {
    struct promise_type {
        std::coroutine_handle<> waiter = std::noop_coroutine();
        struct WakeWaiter : std::suspend_always {
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept
            {
                return self.promise().waiter;
            }
        };
        Job get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        WakeWaiter final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    struct Start : std::suspend_always {
        std::coroutine_handle<promise_type> job;
        std::coroutine_handle<> await_suspend(std::coroutine_handle<> waiter)
        {
            job.promise().waiter = waiter;
            return job;
        }
        void await_resume()
        {
            job.destroy();
        }
    };
    Start start() const
    {
        return {{}, handle};
    }
    std::coroutine_handle<promise_type> handle;
};

#define PAUSE co_await std::suspend_always()
#define RUN(job) co_await (job).start()
#define FINISH co_return

static volatile long steps;

__attribute__((noinline)) void step()
{
    steps = steps + 1;
}

__attribute__((noinline)) Job count(int times)
{
    for (int i = 0; i < times; i++) {
        step();
        PAUSE;
    }
}

__attribute__((noinline)) Job link()
{
    FINISH;
}

__attribute__((noinline)) Job chain(int links)
{
    for (int i = 0; i < links; i++)
        RUN(link());
}

int main(int argc, char **)
{
    Job job = argc > 1 ? chain(400000) : count(4);
    while (!job.handle.done())
        job.handle.resume();
    job.handle.destroy();
    std::printf("%ld\n", steps);
}
