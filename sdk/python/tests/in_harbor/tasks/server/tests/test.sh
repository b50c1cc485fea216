#!/bin/sh
if [ "$(curl -fs "http://127.0.0.1:$(cat /app/port)/ping")" = pong ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
