// io_uring can open files unseen. But libuv, and so CMake, ctest and Node, uses it only to batch
// calls of epoll_ctl.
#pragma once

void ring_made(int fd, const void* parameters);
void ring_entered(int fd, unsigned submitted, unsigned flags);
