# SPDX-License-Identifier: MIT
example_schedule = executable('example-schedule', 'schedule.c', dependencies: npurt)
