#include "library/hooks/rings.h"

#include <linux/io_uring.h>
#include <sys/mman.h>

#include "format.h"
#include "library/base/table.h"
#include "library/log/scopes.h"

struct Queue {
  uintptr_t key;  // its descriptor, plus one
  size_t bytes;
};

static struct Table g_queues = {NULL, sizeof(struct Queue), 1 << 10};

void ring_made(int fd, const void* parameters) {
  const struct io_uring_params* ring = parameters;
  struct Queue* known = table_row(&g_queues, (uintptr_t)fd + 1, true);
  const bool usual = (ring->flags & (1U << 10)) == 0;  // IORING_SETUP_SQE128
  if (known != NULL) known->bytes = usual ? ring->sq_entries * sizeof(struct io_uring_sqe) : 0;
}

static bool only_polls(int fd) {
  const struct Queue* known = table_row(&g_queues, (uintptr_t)fd + 1, false);
  const size_t size = known != NULL ? known->bytes : 0;
  struct io_uring_sqe* queue = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, IORING_OFF_SQES);
  if (queue == MAP_FAILED) return false;
  bool harmless = true;
  for (size_t i = 0; i < size / sizeof *queue; ++i)
    harmless &= queue[i].opcode == IORING_OP_NOP || queue[i].opcode == IORING_OP_EPOLL_CTL;
  munmap(queue, size);
  return harmless;
}

void ring_entered(int fd, unsigned submitted, unsigned flags) {
  if ((submitted > 0 || (flags & IORING_ENTER_SQ_WAKEUP) != 0) && !only_polls(fd))
    log_record(kRecordProblem, NULL, "a process used io_uring, which can open files unseen");
}
