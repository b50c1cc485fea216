#!/bin/sh
if [ "$(cat /app/greeting.txt)" = hello ] && [ ! -e /app/expanded ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
