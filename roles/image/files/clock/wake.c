/* Wakes the threads of slurmctld that a jump has made late. Other programs sleep on.
 *
 * A thread that waits on a condition may be woken at any time, as POSIX says. That is all that
 * is done here: Slurm then reads the time, and decides by itself what is due.
 */
#include "clock.h"
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

/* A byte in this pipe also ends the short rests of Slurm's loops, so that they take a turn. */
#define NUDGES "/run/slurm/lab-nudges"
#define SHORT_REST_SECONDS 2
#define POLL_MILLISECONDS 100

struct sleeper {
  pthread_cond_t *cond;
  struct timespec until;
  struct sleeper *next;
};

static struct sleeper *sleepers;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
/* The process that has the waking thread. A child that it forks has none. */
static pid_t owner;
static int nudges;

static void *wake_those_due(void *unused) {
  REAL(pthread_cond_broadcast);
  for (;;) {
    struct pollfd pipe = {nudges, POLLIN};
    struct timespec now;
    char byte;
    int is_nudged = poll(&pipe, 1, POLL_MILLISECONDS) > 0 && read(nudges, &byte, 1) > 0;
    clock_gettime(CLOCK_REALTIME, &now);
    now.tv_sec += is_nudged ? SHORT_REST_SECONDS : 0;
    pthread_mutex_lock(&lock);
    for (struct sleeper *it = sleepers; it; it = it->next) {
      time_t left = it->until.tv_sec - now.tv_sec;
      if (left < 0 || (!left && it->until.tv_nsec <= now.tv_nsec)) real(it->cond);
    }
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

static void start_waking(void) {
  pthread_t thread;
  sigset_t all, usual;
  int error = errno;
  mkfifo(NUDGES, 0600);
  nudges = open(NUDGES, O_RDWR | O_NONBLOCK | O_CLOEXEC);
  /* The new thread must take no signal that is meant for Slurm's. */
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual);
  if (nudges >= 0 && !pthread_create(&thread, NULL, wake_those_due, NULL)) owner = getpid();
  pthread_sigmask(SIG_SETMASK, &usual, NULL);
  errno = error;
}

static int is_controller(void) {
  return !strcmp(program_invocation_short_name, "slurmctld");
}

static int is_woken(void) {
  return is_controller() && !pthread_once(&once, start_waking) && owner == getpid();
}

static void forget(void *sleeper) {
  struct sleeper **link = &sleepers;
  pthread_mutex_lock(&lock);
  while (*link != sleeper) link = &(*link)->next;
  *link = (*link)->next;
  pthread_mutex_unlock(&lock);
}

int lab_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *until) {
  if (!is_woken()) return lab_plain_wait(cond, mutex, until);
  struct sleeper me = {cond, *until};
  int status;
  pthread_mutex_lock(&lock);
  me.next = sleepers;
  sleepers = &me;
  pthread_mutex_unlock(&lock);
  /* Slurm cancels some threads in their sleep. */
  pthread_cleanup_push(forget, &me);
  status = lab_plain_wait(cond, mutex, until);
  pthread_cleanup_pop(1);
  return status;
}

static int rest(long long microseconds) {
  pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  long long nanoseconds = until.tv_nsec + 1000LL * microseconds;
  until.tv_sec += nanoseconds / 1000000000;
  until.tv_nsec = nanoseconds % 1000000000;
  pthread_mutex_lock(&mutex);
  lab_wait(&cond, &mutex, &until);
  pthread_mutex_unlock(&mutex);
  return 0;
}

/* The main loop of older releases rests by this call, and so do the agents of all. */
int usleep(useconds_t microseconds) {
  REAL(usleep);
  return is_woken() ? rest(microseconds) : real(microseconds);
}

/* An agent rests by this one before it tries a dead node again. */
unsigned sleep(unsigned seconds) {
  REAL(sleep);
  return is_woken() ? rest(1000000LL * seconds) : real(seconds);
}

/* Files keep the host's time. slurmctld compares this one's with its own, and would complain. */
static int with_lab_time(int status, const char *path, struct stat *found) {
  const char *name = status || !is_controller() ? NULL : strrchr(path, '/');
  if (name && !strcmp(name, "/job_state")) found->st_mtime += lab_ahead();
  return status;
}

#ifdef _STAT_VER
int __xstat(int version, const char *path, struct stat *found) {
  REAL(__xstat);
  return with_lab_time(real(version, path, found), path, found);
}
#else
int stat(const char *path, struct stat *found) {
  REAL(stat);
  return with_lab_time(real(path, found), path, found);
}
#endif
