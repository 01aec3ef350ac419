/* For as many seconds as its argument says, threads allocate, throw, fork, and load and unload
 * libraries that they call into. Every result is checked. */
#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/must.h"

static double deadline;

KEEP static void allocate(int turn)
{
    std::vector<std::string> texts;
    texts.reserve(50);
    for (size_t i = 0; i < 50; i++)
        texts.emplace_back(i * i * 80, char('a' + turn % 26));
    MUST(texts.back().back() == 'a' + turn % 26);
}

KEEP static void descend(int depth)
{
    std::string held(100, 'x');
    if (depth == 0)
        throw std::runtime_error(held);
    descend(depth - 1);
}

KEEP static void throw_and_catch(int turn)
{
    try {
        descend(turn % 20);
        MUST(false);
    } catch (const std::runtime_error &error) {
        MUST(error.what()[99] == 'x');
    }
}

KEEP static void fork_and_wait(int turn)
{
    pid_t child = fork();
    if (child == 0) {
        burn(turn % 8 ? 0 : 0.01);
        if (turn % 2)
            execl("/bin/sh", "sh", "-c", "exit 7", nullptr);
        _exit(7);
    }
    int status = status_of(child);
    MUST(WIFEXITED(status) && WEXITSTATUS(status) == 7);
    nap(0.02);
}

KEEP static void load_and_call(int turn)
{
    void *library = dlopen(turn % 2 ? "./libfirst.so" : "./libsecond.so", RTLD_NOW);
    MUST(library);
    auto call_back = reinterpret_cast<void (*)(void (*)(int), int)>(dlsym(library, "call_back"));
    call_back(turn % 3 ? allocate : throw_and_catch, turn);
    MUST(dlclose(library) == 0);
}

KEEP static void *repeat(void *step)
{
    for (int turn = 0; now() < deadline; turn++)
        reinterpret_cast<void (*)(int)>(step)(turn);
    return nullptr;
}

int main(int argc, char **argv)
{
    void (*steps[])(int) = {allocate, throw_and_catch, fork_and_wait, load_and_call};
    pthread_t threads[4];
    MUST(argc == 2);
    deadline = now() + strtod(argv[1], nullptr);
    for (int i = 0; i < 4; i++)
        threads[i] = start_thread(repeat, reinterpret_cast<void *>(steps[i]));
    for (pthread_t thread : threads)
        join_thread(thread);
    puts("survived");
    return 0;
}
