#ifndef TALLY_H
#define TALLY_H

/* Returns the new total. */
__attribute__((visibility("default"))) int tally_add(int amount);

#endif
