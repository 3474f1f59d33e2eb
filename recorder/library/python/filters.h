// Nearly all the events that Python's hooks get are of no interest. These turn them away at a tenth
// of the cost.
#pragma once

#include <stdint.h>

#include "library/python/api.h"

Object filters_start(Object self, Object arguments);
Object filter_call(Object self, Object const* arguments, intptr_t count);
Object filter_audit(Object self, Object const* arguments, intptr_t count);
