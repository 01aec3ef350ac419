/* Programs that are there to start others. They record nothing, but give their children one run. */
#ifndef TW_PRELOAD_LAUNCHERS_H
#define TW_PRELOAD_LAUNCHERS_H

#include <stdbool.h>

bool tw_is_launcher(void);

/* Makes the run's directory, unless a parent has. Children find it in the environment. */
void tw_launcher_begin(void);

#endif
