// io_uring can open files unseen. But libuv, and so CMake, ctest and Node, uses it only to batch
// calls of epoll_ctl.
#include <linux/io_uring.h>
#include <sys/mman.h>

#include "library.h"

static struct Table g_rings = {NULL, 1 << 10};  // the bytes of each one's queue, by descriptor

void ring_made(int fd, const void* parameters) {
  const struct io_uring_params* ring = parameters;
  struct Cell* cell = table_cell(&g_rings, (uintptr_t)fd + 1, true);
  const bool usual = (ring->flags & (1U << 10)) == 0;  // IORING_SETUP_SQE128
  if (cell != NULL) cell->value = usual ? ring->sq_entries * sizeof(struct io_uring_sqe) : 0;
}

static bool only_polls(int fd) {
  const struct Cell* cell = table_cell(&g_rings, (uintptr_t)fd + 1, false);
  const size_t size = cell != NULL ? cell->value : 0;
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
