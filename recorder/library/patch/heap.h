// Knows where the blocks of libc's malloc lie, so that a pointer can be followed to its object.
//
// Each 16 bytes of the heap have one byte of shadow, which is set where a block starts. A pointer
// into the middle of `new Db` is traced back to that mark, and malloc's own header gives the size.
// Large blocks are listed instead. Only a process that runs several native tests pays for this.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct Block {
  uintptr_t start;
  size_t size;
};

// Is given libc before anything binds to it.
void watch_heap(struct link_map* libc);
// While it is held, no other thread can free a block.
void hold_heap(bool held);
// The live block that holds the address; its start is 0 if there is none.
struct Block block_at(uintptr_t address);
// True for an address among malloc's small blocks, even if none holds it now.
bool is_in_heap(uintptr_t address);
// The job has made these bytes unreadable. A block among them is no longer followed.
void forget_blocks(uintptr_t start, size_t size);
// True once a block could not be followed.
bool heap_is_incomplete(void);
