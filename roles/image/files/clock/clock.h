/* What the two parts of the clock's library share. docs/clock.md explains the design. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Declares `real`, which is the C library's own function of this name. */
#define REAL(name) \
  static __typeof__(name) *real; \
  if (!real) real = lab_find(#name)

#pragma GCC visibility push(hidden)
void *lab_find(const char *name);
/* Returns the seconds by which the lab is ahead of its host. */
time_t lab_ahead(void);
/* Waits on a condition until a time by the lab's clock, whatever jumps come meanwhile. */
int lab_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *until);
/* The same, but a jump does not shorten the wait. */
int lab_plain_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *until);
#pragma GCC visibility pop
