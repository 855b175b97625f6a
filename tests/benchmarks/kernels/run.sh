#!/bin/sh
# Each value kernel beside memcpy of its larger side. Usage: run.sh BUILD_DIR
exec "${1:?usage: run.sh BUILD_DIR}/tests/bin/kernel_benchmark"
