// Locks on the heap: many from one place, and different ones at one address.
#include <cstdlib>
#include <mutex>
#include <new>
#include <pthread.h>
#include <sys/resource.h>
#include <vector>

#include "support/work.h"

KEEP void use_as_session(void *memory)
{
    auto *lock = new (memory) std::mutex;
    for (int i = 0; i < 3; i++)
        std::lock_guard<std::mutex> guard(*lock);
}

KEEP void use_as_buffer(void *memory)
{
    auto *lock = new (memory) std::mutex;
    for (int i = 0; i < 5; i++)
        std::lock_guard<std::mutex> guard(*lock);
}

KEEP void make_spin_lock(pthread_spinlock_t *lock)
{
    pthread_spin_init(lock, 0);
}
KEEP void remake_spin_lock(pthread_spinlock_t *lock)
{
    pthread_spin_init(lock, 0);
}

KEEP void use_spin_lock(pthread_spinlock_t *lock)
{
    pthread_spin_lock(lock);
    pthread_spin_unlock(lock);
    pthread_spin_destroy(lock);
}

KEEP void lock_all_cells(std::vector<std::mutex> &cells)
{
    for (std::mutex &cell : cells)
        std::lock_guard<std::mutex> guard(cell);
}

UNHOOKED double resident_kib()
{
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_maxrss);
}

int main()
{
    void *memory = std::malloc(sizeof(std::mutex));
    use_as_session(memory);
    use_as_buffer(memory);
    auto *spin_lock = static_cast<pthread_spinlock_t *>(memory);
    make_spin_lock(spin_lock);
    use_spin_lock(spin_lock);
    remake_spin_lock(spin_lock);
    use_spin_lock(spin_lock);
    std::free(memory);

    std::vector<std::mutex> cells(1000000);
    double before = resident_kib();
    lock_all_cells(cells);
    tell("growth", resident_kib() - before);
}
