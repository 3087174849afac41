/* Adds the lab's offset to the time of day, in every process of every host.
 *
 * The offset is one number in a file that all hosts map into memory. So a jump reaches all
 * processes at once, and reading the time takes no lock and no system call.
 */
#include "clock.h"
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#define OFFSET_FILE "/var/lib/lab-clock/offset"
/* A deadline beyond this is a time of day. The other clocks count from the host's boot. */
#define YEAR_2001 1000000000

static const volatile int64_t none;
static const volatile int64_t *offset;

/* It runs at the start, since the process may later have no way to open the file. */
__attribute__((constructor)) static void map_offset(void) {
  int error = errno;
  const char *wanted = getenv("LAB_CLOCK");
  int file = wanted && !strcmp(wanted, "real") ? -1 : open(OFFSET_FILE, O_RDONLY | O_CLOEXEC);
  void *page = MAP_FAILED;
  if (file >= 0) {
    if (lseek(file, 0, SEEK_END) == sizeof none)
      page = mmap(NULL, sizeof none, PROT_READ, MAP_SHARED, file, 0);
    close(file);
  }
  offset = page == MAP_FAILED ? &none : page;
  errno = error;
}

time_t lab_ahead(void) {
  /* Another library's constructor may ask for the time before ours has run. */
  if (!offset) map_offset();
  return *offset;
}

void *lab_find(const char *name) {
  /* Before glibc 2.36, dlsym would give these in an old form, with other types. */
  const char *version = !strncmp(name, "pthread_cond_", 13) ? "GLIBC_2.3.2"
                        : !strcmp(name, "timer_settime")    ? "GLIBC_2.3.3"
                                                            : NULL;
  void *found = version ? dlvsym(RTLD_NEXT, name, version) : NULL;
  return found ? found : dlsym(RTLD_NEXT, name);
}

time_t time(time_t *copy) {
  REAL(time);
  time_t now = real(NULL) + lab_ahead();
  if (copy) *copy = now;
  return now;
}

int gettimeofday(struct timeval *now, void *zone) {
  REAL(gettimeofday);
  int status = real(now, zone);
  if (!status && now) now->tv_sec += lab_ahead();
  return status;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  REAL(clock_gettime);
  int status = real(clock, now);
  if (!status && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI))
    now->tv_sec += lab_ahead();
  return status;
}

int timespec_get(struct timespec *now, int base) {
  return base == TIME_UTC && !clock_gettime(CLOCK_REALTIME, now) ? base : 0;
}

/* The kernel knows only the host's time, so each deadline is handed to it in that. */
static struct timespec *on_host(const struct timespec *deadline, struct timespec *copy) {
  if (!deadline) return NULL;
  *copy = *deadline;
  if (copy->tv_sec > YEAR_2001) copy->tv_sec -= lab_ahead();
  return copy;
}

#define UNTIL on_host(until, &copy)
#define WITH_DEADLINE(name, arguments, ...) \
  int name(__VA_ARGS__, const struct timespec *until) { \
    REAL(name); \
    struct timespec copy; \
    return real arguments; \
  }

WITH_DEADLINE(sem_timedwait, (it, UNTIL), sem_t *it)
WITH_DEADLINE(sem_clockwait, (it, clock, UNTIL), sem_t *it, clockid_t clock)
WITH_DEADLINE(pthread_mutex_timedlock, (it, UNTIL), pthread_mutex_t *it)
WITH_DEADLINE(pthread_mutex_clocklock, (it, clock, UNTIL), pthread_mutex_t *it, clockid_t clock)
WITH_DEADLINE(pthread_rwlock_timedrdlock, (it, UNTIL), pthread_rwlock_t *it)
WITH_DEADLINE(pthread_rwlock_timedwrlock, (it, UNTIL), pthread_rwlock_t *it)
WITH_DEADLINE(pthread_timedjoin_np, (it, result, UNTIL), pthread_t it, void **result)
WITH_DEADLINE(pthread_cond_clockwait, (it, mutex, clock, UNTIL),
              pthread_cond_t *it, pthread_mutex_t *mutex, clockid_t clock)

int lab_plain_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *until) {
  REAL(pthread_cond_timedwait);
  struct timespec copy;
  return real(cond, mutex, UNTIL);
}

int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                           const struct timespec *until) {
  return lab_wait(cond, mutex, until);
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *until,
                    struct timespec *left) {
  REAL(clock_nanosleep);
  struct timespec copy;
  return real(clock, flags, flags & TIMER_ABSTIME ? UNTIL : until, left);
}

#define WITH_TIMER(name, type, absolute) \
  int name(type timer, int flags, const struct itimerspec *new, struct itimerspec *old) { \
    REAL(name); \
    struct itimerspec copy = *new; \
    if (flags & absolute) on_host(&new->it_value, &copy.it_value); \
    return real(timer, flags, &copy, old); \
  }

WITH_TIMER(timer_settime, timer_t, TIMER_ABSTIME)
WITH_TIMER(timerfd_settime, int, TFD_TIMER_ABSTIME)
