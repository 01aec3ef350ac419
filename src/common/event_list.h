/* Tries each event on this machine, for `tracewrap events` and TRACE_EVENTS=LIST. */
#ifndef TW_COMMON_EVENT_LIST_H
#define TW_COMMON_EVENT_LIST_H

/* Prints which work, and why the others do not. */
void tw_list_events(int fd);

#endif
