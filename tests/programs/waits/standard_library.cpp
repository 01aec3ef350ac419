// Waits through each of the C++ library's means, for work that has a name of its own.
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "support/work.h"

std::mutex account_lock, queue_lock;
std::shared_mutex index_lock;
std::condition_variable queue_filled;

KEEP void audit(std::promise<void> &held)
{
    std::lock_guard<std::mutex> guard(account_lock);
    held.set_value();
    nap(0.2);
}

KEEP void reindex(std::promise<void> &held)
{
    std::unique_lock<std::shared_mutex> guard(index_lock);
    held.set_value();
    nap(0.2);
}

KEEP void produce()
{
    nap(0.2);
}
KEEP int compute()
{
    return static_cast<int>(nap(0.2));
}
KEEP void finish()
{
    nap(0.2);
}

KEEP void wait_for_locks()
{
    std::promise<void> first, second;
    std::thread auditor(audit, std::ref(first));
    first.get_future().wait();
    double start = now();
    account_lock.lock();
    tell("mutex", now() - start);
    account_lock.unlock();

    std::thread indexer(reindex, std::ref(second));
    second.get_future().wait();
    start = now();
    index_lock.lock_shared();
    tell("shared", now() - start);
    index_lock.unlock_shared();
    auditor.join();
    indexer.join();
}

KEEP void wait_for_condition()
{
    bool ready = false;
    std::unique_lock<std::mutex> guard(queue_lock);
    std::thread producer([&] {
        produce();
        std::lock_guard<std::mutex> own_guard(queue_lock);
        ready = true;
        queue_filled.notify_one();
    });
    double start = now();
    queue_filled.wait(guard, [&] { return ready; });
    tell("condition", now() - start);
    producer.join();
}

KEEP void wait_for_future()
{
    std::promise<int> answer;
    std::thread solver([&] { answer.set_value(compute()); });
    double start = now();
    answer.get_future().wait();
    tell("future", now() - start);
    solver.join();
}

KEEP void wait_for_thread()
{
    std::thread last(finish);
    double start = now();
    last.join();
    tell("join", now() - start);
}

int main()
{
    wait_for_locks();
    wait_for_condition();
    wait_for_future();
    wait_for_thread();
}
