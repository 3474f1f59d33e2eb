cmake_minimum_required(VERSION 3.20)
project(primes C)

add_library(primes SHARED primes.c)
add_executable(check check.c)
target_link_libraries(check PRIVATE primes)

enable_testing()
foreach(name count twins gap sum)
  add_test(NAME ${name} COMMAND check ${name})
endforeach()
