/* Closes every descriptor, gives their numbers to files of its own and changes directory. Then it
 * records enough for the run's file to grow, and ends with 0 if its own files are still empty. */
#include <fcntl.h>
#include <sys/stat.h>

#include "support/must.h"

enum {
    FILES = 32
};

LEAF(afterwards)

KEEP static void *work(void *unused)
{
    for (int i = 0; i < 200000; i++)
        afterwards();
    return unused;
}

int main(void)
{
    mkdir("elsewhere", 0777);
    MUST(chdir("elsewhere") == 0);
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    for (int fd = 0; fd < FILES; fd++) {
        char name[16];
        snprintf(name, sizeof name, "own-%d", fd);
        MUST(open(name, O_RDWR | O_CREAT, 0666) == fd);
    }
    pid_t child = fork();
    join_thread(start_thread(work, NULL));
    MUST(child == 0 || status_of(child) == 0);
    for (int fd = 0; fd < FILES; fd++)
        MUST(lseek(fd, 0, SEEK_END) == 0);
    MUST(dup(0) == FILES);
    return 0;
}
